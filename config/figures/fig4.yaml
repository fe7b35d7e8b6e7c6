# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning from $\alpha N$ stored examples, labelled by a teacher whose weights have
  Gaussian noise of strength $\Sigma$. The density of the student's weighted input $x$ over these
  examples turns from a Gaussian into two peaks, as the number $t$ of training steps per input
  grows. The noise has the same effective level, 0.2, as in figure 2. Lines: theory. Histograms:
  simulation. After figure 4 of Rae, Sollich and Coolen.
network: perceptron
model:
  rule: hebb
  alpha: 0.5
  eta: 1
  gamma: 0.5
  Q0: 1
  R0: 0
  teacher: {sigma: 1.3333333333333333}  # lambda_eff = 0.2
time: {values: [1, 2, 3, 4]}
simulation: {N: 10000, runs: 24, seed: 0}
columns: 4
share: y
legend: shared
panels:
  - plot: fields
    range: [-13, 13]
    bins: 39
    ylim: [0, 0.16]
