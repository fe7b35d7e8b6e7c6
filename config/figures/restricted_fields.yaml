# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron learns from $\alpha N$ stored examples, a tenth of which have the wrong label. The
  density over these examples of its weighted input times the label, $xT$, which is negative for a
  mistake, after $t$ training steps per input. Top: the Hebb rule spreads it without bound. Middle:
  the perceptron rule pushes mistakes across the boundary. Bottom: AdaTron moves each mistake onto
  the boundary, where they pile up in a cusp. Lines: theory, exact for the Hebb rule and mean-field
  for the others. Histograms: simulation. The mean-field solver's time step rounds off the cusp, and
  leaves an error of up to a quarter in the tails.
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
