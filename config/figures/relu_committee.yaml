caption: >-
  ReLU against erf units, for K = M = 2 and eta = 0.5; these results are ours, not the sources'.
  (a) From the seed X_R = 0.05, ReLU units have a higher plateau, but leave it sooner. (b) Their
  overlaps, which reach the teacher's. (c) The error that label noise sigma = 0.3 leaves at t = 100,
  from a start at the teacher. It comes from the eta^2 term alone, and grows faster for ReLU units.
  (d) ReLU units on a restricted set of 8 N binary inputs with the same noise, at eta = 0.2: the
  training error falls below the noise's own sigma^2/2 = 0.045, and the true error stays above that
  on fresh examples. No theory covers the restricted set. Lines: theory. Markers: means over
  simulated runs, with standard errors. All settings are our choice.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.5, perturbation: 0.05}
time: {stop: 150, points: 301, markers: 16}
simulation: {N: 20000, runs: 12, seed: 0}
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
    model: {Q0: 1, perturbation: 1, label_noise: &noise 0.3}
    time: {stop: 100}
    simulation: {N: 1000}
    vary: {eta: {start: 0.1, stop: 1.1, points: 21, markers: 5}}
    curves: *both
  - plot: curves
    title: ReLU on a restricted set
    model: {activation: relu, eta: 0.2, label_noise: *noise}
    time: {stop: 300}
    simulation: {N: 400, runs: 8}
    show: [E_g, E_tr]
    yscale: log
    curves:
      - {label: '$\alpha = 8$', model: {alpha: 8}, theory: null}
      - {label: '$\alpha = \infty$', simulation: null}
