# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Learning a clean teacher from fresh examples. Hebb's rule leads the perceptron rule at every time
  shown; AdaTron starts slowly and overtakes both; the optimal rule bounds them all. The range of
  time and the starts are our choice: J = 0, except for AdaTron, which needs a student to correct.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {eta: 1, Q0: 0}
time: {stop: 25, points: 1001, markers: 21}
simulation: {N: 1000, runs: 16, seed: 0}
panels:
  - plot: curves
    ylim: [0, 0.52]
    curves:
      - model: {rule: hebb}
      - model: {rule: perceptron}
      - {label: AdaTron, model: {rule: adatron, Q0: 1}}
      - model: {rule: optimal}
