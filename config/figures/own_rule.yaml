# yaml-language-server: $schema=../figure.schema.json
caption: >-
  An example of a learning rule from the user's own file: a perceptron that also learns from correct
  answers, if their margin, in units of its length, is below $\kappa$. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of training steps per input. (a) As $\kappa$ grows, it
  turns from the perceptron rule, $\kappa = 0$, into the Hebb rule. (b) If a tenth of the labels are
  flipped, a margin lowers the error. Lines: theory. Markers: means over simulated runs, with
  standard errors.
network: perceptron
model:
  rule: {file: config/examples/margin.py, function: margin}
  Q0: 1
time: {start: 0.1, stop: 1000, spacing: log}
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
      - {model: {rule: hebb}, line: dashed}
  - <<: *panel
    title: 'output noise, $\lambda = 0.1$'
    model: {teacher: {flip: 0.1}}
