# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning from stored examples, whose label $\pm 1$ has the mean $\tau(y)$ when the
  teacher's weighted input is $y$. $E_\mathrm{g}$ is the error against the sign of $y$,
  $E_\mathrm{p}$ that against the noisy labels of new inputs, and $E_\mathrm{tr}$ that on the
  training set; $t$ is the number of training steps per input. (a) A smooth teacher. (b) One that
  inverts its labels where $|y| < 0.5$, and flips a tenth of all labels besides. (c) At a high
  learning rate the first steps spoil a good start, so $E_\mathrm{g}$ passes through a maximum.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {rule: hebb, alpha: 2, eta: 1, gamma: 0.5, Q0: 1, R0: 0}
time: {stop: 8}
simulation: {N: 4000, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    title: '$\tau = \tanh 2y$'
    model: {teacher: {tau: {formula: tanh(2*y)}}}
    show: &errors [E_g, E_p, E_tr]
    ylim: &range [0.1, 0.52]
  - plot: curves
    title: inverted near the boundary
    model: {teacher: {tau: {formula: sign(y)*sign(abs(y) - 0.5)}, flip: 0.1}}
    show: *errors
    ylim: *range
  - plot: curves
    title: '$\tau = \tanh 2y$, good start'
    model: {teacher: {tau: {formula: tanh(2*y)}}, alpha: 10, eta: 4, R0: 0.6}
    time: {start: 0.003, spacing: log}
    xscale: log
    guides: [{name: turning_point, label: predicted maximum}]
