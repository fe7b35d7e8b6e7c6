# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Softmax regression learns four classes, which are Gaussian clusters around orthogonal means of
  length 3. Class $c$ has a share of the examples that falls as $4^{-c}$, and $t$ is the number of
  examples per input. (a) The mean loss $E_\mathrm{g}^{(c)}$ within each class. The rarer a class, the
  longer its loss stays near the initial $\ln 4$, or even above it. (b) The error rate on a balanced test set, when the classes are trained with
  these shares, with equal ones, or with equal ones from $t = 10$ on. Lines: theory. Markers: means
  over simulated runs, with standard errors.
network: learner
model:
  loss: softmax
  eta: 0.5
  Q0: 0.01
  mixture:
    means: [[3, 0, 0, 0], [0, 3, 0, 0], [0, 0, 3, 0], [0, 0, 0, 3]]
    labels: [1, 2, 3, 4]
    weights: [64, 16, 4, 1]
time: {start: 0.03, stop: 100, spacing: log, points: 71}
simulation: {N: 2000, runs: 8, seed: 0}
theory: {tolerance: 0.01}
panels:
  - plot: curves
    show: [E_cluster]
    xscale: log
    yscale: log
    ylabel: loss in each class
  - plot: curves
    model: {test: {mixture.weights: [1, 1, 1, 1]}}
    show: [E_class]
    xscale: log
    ylabel: error rate on balanced classes
    curves:
      - {label: imbalanced}
      - {label: balanced, model: {mixture.weights: [1, 1, 1, 1]}}
      - {label: 'balanced from $t = 10$', model: {phases: [{from: 10, mixture.weights: [1, 1, 1, 1]}]}}
