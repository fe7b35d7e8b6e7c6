# yaml-language-server: $schema=../figure.schema.json
caption: >-
  An example of a rule from the user's own file: a perceptron that also learns from correct answers,
  while $xT < \kappa\sqrt{Q}$. (a) As the margin $\kappa$ grows, it turns from the perceptron rule,
  $\kappa = 0$, into the Hebb rule. (b) Under output noise a margin lowers the error. Lines: theory.
  Markers: means over simulated runs, with standard errors.
network: perceptron
model:
  rule: {file: config/examples/margin.py, function: margin}
  Q0: 1
time: {start: 0.1, stop: 1000, spacing: log, markers: 13}
simulation: {N: 1000, runs: 16, seed: 0}
legend: shared
share: y
panels:
  - &panel
    plot: curves
    title: clean teacher
    xscale: log
    yscale: log
    curves:
      - {label: '', sweep: {rule.parameters.kappa: [0, 0.2, 1]}}
      - model: {rule: hebb}
  - <<: *panel
    title: 'output noise, $\lambda = 0.1$'
    model: {teacher: {flip: 0.1}}
