# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron learns a noise-free teacher from fresh examples, with four learning rules.
  $E_\mathrm{g}$ is the generalisation error, and $t$ the number of examples per input, which the
  lectures call $\alpha$. The Hebb rule leads the perceptron rule at every time shown; AdaTron
  starts slowly and overtakes both; the optimal rule bounds them all. Lines: theory. Markers: means
  over simulated runs, with standard errors. The range of time and the starts are our choice: zero
  weights, except for AdaTron, which needs a student to correct.
network: perceptron
model: {eta: 1, Q0: 0}
time: {stop: 25, points: 1001}
simulation: {N: 1000, runs: 16, seed: 0}
panels:
  - plot: curves
    ylim: [0, 0.52]
    curves:
      - model: {rule: hebb}
      - model: {rule: perceptron}
      - {label: AdaTron, model: {rule: adatron, Q0: 1}}
      - model: {rule: optimal}
