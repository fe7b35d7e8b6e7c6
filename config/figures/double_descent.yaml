# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A linear unit learns from $\alpha N$ examples by full batches, from zero weights. The labels have
  noise of standard deviation 0.5, and $E_\mathrm{g}$ is the generalisation error. (a) The longer
  the training, the higher the peak at $\alpha = 1$, where the student can just fit every label. The
  limit is the shortest student of least training error. (b) Weight decay of strength $\kappa =
  \alpha\gamma/\eta$ removes the peak of that minimiser. The markers there are after 300 updates.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: committee
model:
  K: 1
  M: 1
  activation: linear
  label_noise: 0.5
  Q0: 0
  batch: full
  eta: {formula: 1/(1 + sqrt(alpha))^2}  # half of the largest stable rate
simulation: {N: 500, runs: 16, seed: 0}
share: y
panels:
  - plot: scan
    title: without decay
    vary: {alpha: [0.2, 0.4, 0.6, 0.8, 0.9, 1, 1.1, 1.2, 1.5, 2, 2.5]}
    yscale: log
    ylim: [0.05, 5]
    curves:
      - {label: 10 updates, time: {stop: {formula: 10*alpha}}}
      - {label: 150 updates, time: {stop: {formula: 150*alpha}}}
      - label: minimiser
        model: {gamma: 1e-9}
        analysis: &minimiser {name: offline, student: minimiser}
        time: [1]
        simulation: null
        vary: &sizes {alpha: {start: 0.2, stop: 2.5, points: 116, markers: 11}}
  - plot: scan
    title: the minimiser with decay
    vary: *sizes
    analysis: *minimiser
    time: {stop: {formula: 300*alpha}}
    yscale: log
    curves:
      - {label: '$\kappa = 0.04$', model: {gamma: {formula: 0.04*eta/alpha}}}
      - {label: '$\kappa = 0.25$', model: {gamma: {formula: 0.25*eta/alpha}}}
