# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal perceptron rule, when it assumes that the fraction $\Lambda$ of labels is flipped, and
  the true fraction is $\lambda$. $E_\mathrm{g}$ is the generalisation error, and $t$ the number of
  examples per input, which the lectures call $\alpha$. (a) The error that remains in the end is
  zero in region I, which includes every overestimate of the noise. It is finite in II, and $1/2$ in
  III. The lines are the computed boundaries. (b) A learning curve from each region, at $\Lambda =
  0.1$. The rule is told its true overlap with the teacher. Lines: theory. Markers: means over
  simulated runs, with standard errors. The orientation of (a) and the three values of $\lambda$ are
  our choice.
network: perceptron
model: {rule: {name: optimal, assumed_flip: 0.1}, eta: 1, Q0: 1, R0: 0.8}
panels:
  - plot: map
    analysis: residual_error
    show: {formula: E_g, label: 'final $E_\mathrm{g}$'}
    guides: [robustness]
    across: {teacher.flip: {start: 0.0025, stop: 0.4975, points: 100}}
    up:  # the boundary reaches the origin only at very small values
      rule.assumed_flip: [
        1e-12, 1e-8, 1e-5, 1e-4, 1e-3, 0.005, 0.01, 0.015, 0.02, 0.025, 0.03, 0.035, 0.04, 0.045,
        0.05, 0.055, 0.06, 0.065, 0.07, 0.075, 0.08, 0.085, 0.09, 0.095, 0.1, 0.105, 0.11, 0.115,
        0.12, 0.125, 0.13, 0.135, 0.14, 0.145, 0.15, 0.155, 0.16, 0.165, 0.17, 0.175, 0.18, 0.185,
        0.19, 0.195, 0.2, 0.21, 0.22, 0.23, 0.24, 0.25, 0.26, 0.27, 0.28, 0.29, 0.3, 0.31, 0.32,
        0.33, 0.34, 0.35, 0.36, 0.37, 0.38, 0.39, 0.4, 0.41, 0.42, 0.43, 0.44, 0.45, 0.46, 0.47,
        0.48, 0.49, 0.499]
    ylim: [0, 0.5]
    regions:
      - {label: I, x: 0.15, y: 0.3}
      - {label: III, x: 0.44, y: 0.1}
    marks:
      - {x: 0.1, y: 0.12, to: [0.225, 0.025], label: II}
  - plot: curves
    time: {start: 0.1, stop: 300, spacing: log, points: 401}
    simulation: {N: 10000, runs: 16, seed: 0}
    xscale: log
    ylim: [0, 0.52]
    curves:
      - {label: I, sweep: {teacher.flip: [0.2]}}
      - {label: II, sweep: {teacher.flip: [0.28]}}
      - {label: III, sweep: {teacher.flip: [0.4]}}
