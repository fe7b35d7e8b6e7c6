# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal rule when it expects the output noise Lambda and meets lambda. (a) The error that
  remains, with the computed boundaries: it falls to zero in region I, which includes every
  overestimate, stays finite in II, and rises to 1/2 in III. (b) A learning curve from each region.
  The rule is told the true overlap. The orientation of (a) and the points in (b) are our choice.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {rule: {name: optimal, assumed_flip: 0.1}, eta: 1, Q0: 1, R0: 0.8}
panels:
  - plot: map
    analysis: residual_error
    guides: [robustness]
    across: {teacher.flip: &levels {start: 0.005, stop: 0.495, points: 50}}
    up: {rule.assumed_flip: *levels}
    regions:
      - {label: I, x: 0.15, y: 0.3}
      - {label: II, x: 0.225, y: 0.03}
      - {label: III, x: 0.42, y: 0.12}
  - plot: curves
    time: {start: 0.1, stop: 300, spacing: log, points: 401, markers: 15}
    simulation: {N: 10000, runs: 16, seed: 0}
    xscale: log
    ylim: [0, 0.52]
    curves:
      - {label: I, sweep: {teacher.flip: [0.2]}}
      - {label: II, sweep: {teacher.flip: [0.28]}}
      - {label: III, sweep: {teacher.flip: [0.4]}}
