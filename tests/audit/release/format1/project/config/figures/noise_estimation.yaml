# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal rule estimates the output noise as it learns: Lambda follows the rate of mistakes,
  which exceeds the true level lambda by less and less, and tracks its jump. The noise levels, the
  start and the rate of adaptation, which are illegible in the lectures, are our choice.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model:
  rule: {name: optimal, assumed_flip: 0.3, adaptation_rate: 0.5, overlap: known}
  eta: 1
  Q0: 0.04
  R0: 0.04
  teacher: {flip: {steps: [[0, 0.2], [50, 0.1]]}}
time: {stop: 100, points: 1001, markers: 26}
simulation: {N: 1000, runs: 32, seed: 0}
panels:
  - plot: curves
    show: [E_g, Lambda, lambda_real]
    ylim: [0, 0.45]
