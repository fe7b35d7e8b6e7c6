# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron with $N$ inputs learns from $\alpha N = 2N$ stored examples, of which the fraction
  $\lambda = 0.1$ has the wrong label; $t$ is the number of training steps per input. (a) The Hebb
  rule has the lowest generalisation error $E_\mathrm{g}$. (b) At late times the perceptron rule has
  the lowest training error $E_\mathrm{tr}$, which ends below $\lambda$. Lines: theory for infinite
  $N$, exact for the Hebb rule, and mean-field with a band for its error for the others. Markers:
  means over simulated runs, with standard errors.
network: perceptron
model: {alpha: 2, eta: 1, gamma: 0, Q0: 1, R0: 0, teacher: {flip: 0.1}}
time: {stop: 20}
simulation: {N: 8000, runs: 32, seed: 0}
share: y
panels:
  - plot: curves
    title: generalisation
    show: [E_g]
    sweep: &rules {rule: [hebb, perceptron, adatron]}
    ylim: &errors [0, 0.52]
  - plot: curves
    title: training set
    show: [E_tr]
    sweep: *rules
    ylim: *errors
    marks: [{y: 0.1, label: '$\lambda$'}]
