# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning from teachers given by their mean label $\tau(y)$. $E_\mathrm{g}$ is the error
  against the sign of $y$, $E_\mathrm{p}$ that against the teacher's own labels on new inputs, and
  $E_\mathrm{tr}$ that on the training set. (a) A smooth teacher. (b) One that inverts its labels
  where $|y| < 0.5$, with output noise $\lambda$ besides. (c) At a high rate the first steps spoil a
  good start, so $E_\mathrm{g}$ passes through a maximum. Lines: theory. Markers: means over
  simulated runs, with standard errors.
network: perceptron
model: {rule: hebb, alpha: 2, eta: 1, gamma: 0.5, Q0: 1, R0: 0}
time: {stop: 8, markers: 17}
simulation: {N: 4000, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    title: '$\tau = \tanh 2y$'
    model: {teacher: {tau: {formula: tanh(2*y)}}}
    show: &errors [E_g, E_p, E_tr]
    ylim: &range [0.1, 0.52]
  - plot: curves
    title: noisy wedge
    model: {teacher: {tau: {formula: sign(y)*sign(abs(y) - 0.5)}, flip: 0.1}}
    show: *errors
    ylim: *range
  - plot: curves
    title: '$\tau = \tanh 2y$, good start'
    model: {teacher: {tau: {formula: tanh(2*y)}}, alpha: 10, eta: 4, R0: 0.6}
    show: *errors
    time: {start: 0.003, spacing: log, markers: 13}
    xscale: log
    guides: [{name: turning_point, label: predicted maximum}]
