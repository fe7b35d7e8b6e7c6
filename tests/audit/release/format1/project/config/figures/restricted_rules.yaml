# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Three rules learn from 2N stored examples, of which a tenth have the wrong label, without decay.
  (a) The Hebb rule generalises best. (b) The perceptron rule fits the training set best, and ends
  with fewer errors on it than there are wrong labels. Lines: theory, exact for the Hebb rule and
  mean-field for the others. Markers: means over simulated runs, with standard errors. The
  mean-field theory and this figure are ours, not the sources'.
network: perceptron
model: {alpha: 2, eta: 1, gamma: 0, Q0: 1, R0: 0, teacher: {flip: 0.1}}
time: {stop: 20}
simulation: {N: 4000, runs: 16, seed: 0}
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
