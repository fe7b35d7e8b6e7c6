# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning from a teacher that inverts its labels within a wedge of half-width d. (a) Beyond
  d = sqrt(2 ln 2) the student turns away from the teacher. (b) It fits its training set either way.
  (c) The late errors against d. (d) The effective noise level passes 1/2 at that width, well after
  the fraction of wrong labels does. Lines: theory. Markers: means over simulated runs, with
  standard errors.
network: perceptron
model: {rule: hebb, alpha: 2, eta: 1, gamma: 0.5, Q0: 1, R0: 0}
time: {stop: 10}
simulation: {N: 5000, runs: 8, seed: 0}
panels:
  - plot: curves
    show: [E_g]
    sweep: &widths {teacher.wedge: [0, 0.5, 1, 1.5]}
  - plot: curves
    show: [E_tr]
    sweep: *widths
  - plot: scan
    title: at the last time
    show: [E_g, E_p, E_tr]
    vary: &wedge {teacher.wedge: {stop: 3, markers: 7}}
  - plot: scan
    analysis: noise_levels
    simulation: null
    show: [lambda_eff, lambda_real]
    vary: *wedge
