# yaml-language-server: $schema=../figure.schema.json
caption: >-
  ReLU against erf units; these results are ours, not the sources'. (a) ReLU units have a higher
  plateau, but leave it sooner. (b) Their overlaps reach the teacher's. (c) The error that label
  noise $\sigma$ causes by $t = 100$, from a start at the teacher. It comes from the $\eta^2$ term,
  and grows faster for ReLU units. (d) On a restricted set of $\alpha N$ examples, which can only be
  simulated, the training error ends lower than on fresh examples, and the true error higher. Lines:
  theory. Markers: means over simulated runs, with standard errors.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.5, R0: [[0.1, 0], [0, 0]]}
time: {stop: 150, points: 301, markers: 16}
simulation: {N: 10000, runs: 12, seed: 0}
panels:
  - plot: curves
    title: learning curves
    yscale: log
    curves:
      - {label: ReLU, model: {activation: relu}, simulation: &more {N: 40000, runs: 32}}
      - {label: erf, model: {activation: erf}}
  - plot: curves
    title: ReLU overlaps
    model: {activation: relu}
    simulation: *more
    show: ['R[1,1]', 'R[1,2]', 'Q[1,1]', 'Q[1,2]']
    ylabel: overlaps
  - plot: scan
    title: residual error
    model: {Q0: 1, R0: 0, perturbation: 1, label_noise: &noise 0.3}
    time: {stop: 100}
    simulation: {N: 1000}
    vary: {eta: {start: 0.1, stop: 1, points: 37, markers: 4}}
    curves:
      - {label: ReLU, model: {activation: relu}}
      - {label: erf, model: {activation: erf}}
  - plot: curves
    title: ReLU on a restricted set
    model: {activation: relu, eta: 0.2, R0: 0, perturbation: 0.5, label_noise: *noise}
    time: {stop: 150}
    simulation: {N: 400, runs: 8}
    show: [E_g, E_tr]
    yscale: log
    curves:
      - {label: fresh examples, color: C0, simulation: {N: 1000}}
      - {label: '$\alpha = 8$ (no theory)', color: C3, model: {alpha: 8}, theory: null}
