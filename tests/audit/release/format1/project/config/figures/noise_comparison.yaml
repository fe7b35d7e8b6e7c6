# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two kinds of noise that each spoil a tenth of the labels. The Hebb rule suffers more from output
  noise. The optimal rule does so only at first: it keeps the law 1/t under output noise, but slows
  to 1/sqrt(t) under weight noise. The start from J = 0 is our choice.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {eta: 1, Q0: 0}
time: {stop: 100, points: 401}
simulation: {N: 1000, runs: 32, seed: 0}
panels:
  - plot: curves
    ylim: [0, 0.15]
    curves:
      - {label: output noise, model: {teacher: {flip: 0.1}}}
      - {label: weight noise, model: {teacher: {omega: 0.95105652}}}  # cos(0.1 pi)
    sweep: {rule: [hebb, optimal]}
