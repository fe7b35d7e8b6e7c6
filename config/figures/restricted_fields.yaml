# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The density of the aligned field $xT$, which is negative for a mistake, over a training set of
  $\alpha N$ examples with output noise $\lambda$. Top: the Hebb rule spreads the fields without
  bound. Middle: the perceptron rule pushes mistakes across the boundary. Bottom: AdaTron moves each
  mistake onto the boundary, where the fields pile up in a cusp, whose tip the solver's time step
  rounds off. Each row has its own scales. Lines: theory, exact for the Hebb rule and mean-field for
  the others. Histograms: simulation. That time step also leaves an error of up to a quarter in the
  tails of the mean-field densities, which limits the comparison there; it is largest at late times.
  The mean-field theory and this figure are ours, not the sources'.
network: perceptron
model: {alpha: 2, eta: 1, gamma: 0, Q0: 1, R0: 0, teacher: {flip: 0.1}}
time: {values: [2, 5, 10]}
simulation: {N: 4000, runs: 16, seed: 0}
columns: 3
share: y
legend: shared
panels:
  - plot: fields
    title: Hebb
    model: {rule: hebb}
    range: [-22, 38]
    aligned: true
    marks: [{x: 0}]
    bins: 60
  - plot: fields
    title: perceptron
    model: {rule: perceptron}
    range: [-2, 3.5]
    aligned: true
    marks: [{x: 0}]
    bins: 55
  - plot: fields
    title: AdaTron
    model: {rule: adatron}
    range: [-1.5, 2.5]
    aligned: true
    marks: [{x: 0}]
    bins: 64
