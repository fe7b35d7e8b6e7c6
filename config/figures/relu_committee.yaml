# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Networks of two ReLU units against those of two erf units. $E_\mathrm{g}$ is the generalisation
  error, and $t$ the number of training steps per input. (a) ReLU units have a higher plateau, but
  leave it sooner. (b) The first unit's overlaps with its own teacher unit, $R_{11}$, and with the
  other, $R_{12}$. (c) The error that noise of standard deviation 0.3 in the labels causes by $t =
  100$, from a start at the teacher, grows faster with the learning rate $\eta$ for ReLU units. (d)
  On a stored set of $8N$ noisy examples, which is only simulated, ReLU units end with a lower
  training error $E_\mathrm{tr}$ than on fresh examples, and a higher $E_\mathrm{g}$. On fresh
  examples, $E_\mathrm{tr}$ is the error against the noisy labels. Lines: theory. Markers: means
  over simulated runs, with standard errors.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.5, R0: [[0.1, 0], [0, 0]]}
time: {stop: 150, points: 301}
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
    show: ['R[1,1]', 'R[1,2]']
    curves: [{label: ReLU}]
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
    title: fresh or stored examples
    model: {activation: relu, eta: 0.2, R0: 0, perturbation: 0.5, label_noise: *noise}
    time: {stop: 150}
    simulation: {N: 400, runs: 8}
    show: [E_g, E_tr]
    yscale: log
    curves:
      - {label: fresh, simulation: {N: 1000}}
      - {label: stored, model: {alpha: 8}, theory: null}
