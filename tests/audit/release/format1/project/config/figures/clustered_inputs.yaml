# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Inputs from two clusters whose axis is askew to the teacher. The Hebb rule is drawn towards that
  axis and keeps an error; the rules that learn from mistakes keep their power laws. The separation,
  the alignment, the start and N are our choice.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model:
  eta: 1
  Q0: 1
  R0: 0
  clusters: {separation: 3, alignment: 0.2}
time: {stop: 60, points: 601}
simulation: {N: 1000, runs: 16, seed: 0}
panels:
  - plot: curves
    sweep: {rule: [hebb, perceptron, adatron]}
    ylim: [0, 0.52]
