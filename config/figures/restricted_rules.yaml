# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Three rules learn from $\alpha N$ stored examples, of which the fraction $\lambda$ has the wrong
  label. (a) The Hebb rule generalises best. (b) The perceptron rule fits the training set best, and
  ends with fewer errors on it than there are wrong labels. Lines: theory, exact for the Hebb rule
  and mean-field for the others, with a band for its error. Markers: means over simulated runs, with
  standard errors; AdaTron's training error nears its line from above, as $N^{-1/2}$. The mean-field
  theory and this figure are ours, not the sources'.
network: perceptron
model: {alpha: 2, eta: 1, gamma: 0, Q0: 1, R0: 0, teacher: {flip: 0.1}}
time: {stop: 20}
simulation: {N: 8000, runs: 32, seed: 0}
legend: shared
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
