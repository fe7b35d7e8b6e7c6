# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning can pass through a minimum of the generalisation error; stars mark its predicted
  time. (a) At a constant rate this only happens while a good start is forgotten. (b) A falling rate
  gives a minimum from a random start too. It comes at the same time for a clean teacher and
  unlimited data, so it is not noise being fitted. Lines: theory. Markers: means over simulated
  runs, with standard errors.
network: perceptron
model: {rule: hebb, gamma: 0.5, Q0: 1, teacher: {flip: 0.2}}
simulation: {N: 4000, runs: 32, seed: 0}
guides: [{name: turning_point, label: predicted minimum}]
panels:
  - plot: curves
    title: constant rate, good start
    model: {alpha: 0.5, R0: 0.5}
    time: {stop: 6}
    sweep: {eta: [0.05, 0.1, 0.3]}
  - plot: curves
    title: falling rate, random start
    model:
      R0: 0
      eta: {initial: 10, timescale: 1, power: 2}
    time: {stop: 40, points: 401}
    curves:
      - label: output noise, restricted set
        model: {alpha: 4}
      - label: clean teacher, unlimited data
        model: {alpha: inf, teacher: {}}
