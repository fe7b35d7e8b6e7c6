# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The density of the student's field over a training set of 2N examples, of which a tenth have the
  wrong label. Top: the Hebb rule spreads the fields without bound. Middle: the perceptron rule pushes each
  mistake across the boundary, which digs a dip there. Bottom: AdaTron moves each mistake onto the
  boundary, where the fields pile up in a cusp, whose tip the solver's time step rounds off. Note
  the scales. Lines: theory, exact for the Hebb rule and mean-field for the others. Histograms:
  simulation. The mean-field theory and this figure are ours, not the sources'.
network: perceptron
model: {alpha: 2, eta: 1, gamma: 0, Q0: 1, R0: 0, teacher: {flip: 0.1}}
time: {values: [2, 5, 10]}
simulation: {N: 4000, runs: 16, seed: 0}
columns: 3
panels:
  - plot: fields
    title: Hebb
    model: {rule: hebb}
    range: [-38, 38]
    bins: 57
  - plot: fields
    title: perceptron
    model: {rule: perceptron}
    range: [-3, 3]
    bins: 45
    legend: false
  - plot: fields
    title: AdaTron
    model: {rule: adatron}
    range: [-2.2, 2.2]
    bins: 75
    legend: false
