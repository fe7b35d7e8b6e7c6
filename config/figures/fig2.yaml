# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning from $\alpha N$ stored examples, of which the fraction $\lambda$ has the wrong
  label. The density of the student's weighted input $x$ over these examples turns from a Gaussian
  into two peaks, as the number $t$ of training steps per input grows. Lines: theory. Histograms:
  simulation. After figure 2 of Rae, Sollich and Coolen.
network: perceptron
model:
  rule: hebb
  alpha: 0.5
  eta: 1
  gamma: 0.5
  Q0: 1
  R0: 0
  teacher: {flip: 0.2}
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
