# yaml-language-server: $schema=../figure.schema.json
caption: >-
  ReLU against erf units, for K = M = 2; these results are ours, not the sources'. (a) At eta = 0.5,
  from R_11 = 0.1 and no other overlap with the teacher, ReLU units have a higher plateau but leave
  it sooner. (b) Their overlaps reach the teacher's. (c) The error that label noise sigma = 0.3
  causes by t = 100, from a start at the teacher. It comes from the eta^2 term, and grows faster for
  ReLU units. (d) ReLU units at eta = 0.2 with the same noise, from R_11 = R_22 = 0.5. On a
  restricted set of 8 N binary inputs, which no theory covers, the training error ends lower than on
  fresh examples, and the true error higher. Lines: theory. Markers: means over simulated runs, with
  standard errors. All settings are our choice.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.5, R0: [[0.1, 0], [0, 0]]}
time: {stop: 150, points: 301, markers: 16}
simulation: {N: 10000, runs: 12, seed: 0}
panels:
  - plot: curves
    title: learning curves
    yscale: log
    curves: &both
      - {label: ReLU, model: {activation: relu}}
      - {label: erf, model: {activation: erf}}
  - plot: curves
    title: ReLU overlaps
    model: {activation: relu}
    show: ['R[1,1]', 'R[1,2]', 'Q[1,1]', 'Q[1,2]']
    ylabel: overlaps
  - plot: scan
    title: residual error
    model: {Q0: 1, R0: 0, perturbation: 1, label_noise: &noise 0.3}
    time: {stop: 100}
    simulation: {N: 1000}
    vary: {eta: {start: 0.1, stop: 1, points: 37, markers: 4}}
    curves: *both
  - plot: curves
    title: ReLU on a restricted set
    model: {activation: relu, eta: 0.2, R0: 0, perturbation: 0.5, label_noise: *noise}
    time: {stop: 150}
    simulation: {N: 400, runs: 8}
    show: [E_g, E_tr]
    yscale: log
    curves:
      - {label: '$\alpha = 8$', model: {alpha: 8}, theory: null}
      - {label: '$\alpha = \infty$', simulation: null}
