# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning from stored examples, whose teacher inverts its label where its weighted input is
  below $d$ in size; $t$ is the number of training steps per input. (a) Beyond $d = \sqrt{2\ln 2}$
  the student turns away from the teacher, and the error $E_\mathrm{g}$ against the teacher without
  the inversion exceeds $1/2$. (b) The training error $E_\mathrm{tr}$ falls on either side of that
  width, but stays above 0.25 near it. (c) The errors against $d$; $E_\mathrm{p}$ is the chance of
  missing the teacher's own label on a new input. (d) The effective noise level
  $\lambda_\mathrm{eff}$, the rate of random flips that would give the same $E_\mathrm{g}$, passes
  $1/2$ at that width, well after the fraction $\lambda_\mathrm{real}$ of inverted labels does.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {rule: hebb, alpha: 2, eta: 1, gamma: 0.5, Q0: 1, R0: 0}
time: {stop: 10}
simulation: {N: 5000, runs: 8, seed: 0}
panels:
  - plot: curves
    show: [E_g]
    marks: [{y: 0.5}]
    sweep: &widths {teacher.wedge: [0, 0.5, 1, 1.5]}
  - plot: curves
    show: [E_tr]
    sweep: *widths
  - plot: scan
    title: '$t = 10$'
    marks: &thresholds [{y: 0.5}, {x: {formula: sqrt(2*log(2))}, label: '$\sqrt{2\ln 2}$'}]
    show: [E_g, E_p, E_tr]
    vary: &wedge {teacher.wedge: {stop: 3, markers: 7}}
  - plot: scan
    analysis: noise_levels
    simulation: null
    show: [lambda_eff, lambda_real]
    vary: *wedge
    marks: *thresholds
