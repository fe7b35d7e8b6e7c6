# yaml-language-server: $schema=../figure.schema.json
caption: >-
  An example of a rule from the user's own file: a perceptron that also learns from correct answers
  within a margin kappa. (a) It lies between the perceptron rule (kappa = 0) and the Hebb rule.
  (b) Under output noise a margin lowers the error.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model:
  rule: {file: rules/margin.py, function: margin}
  Q0: 1
time: {start: 0.1, stop: 1000, spacing: log, markers: 13}
simulation: {N: 1000, runs: 16, seed: 0}
panels:
  - plot: curves
    title: clean teacher
    sweep: &margins {rule.parameters.kappa: [0, 0.2, 1]}
    xscale: log
    yscale: log
  - plot: curves
    title: output noise
    model: {teacher: {flip: 0.1}}
    sweep: *margins
    xscale: log
    yscale: log
