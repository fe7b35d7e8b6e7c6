# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two erf units learn two orthonormal teacher units. (a, b) The overlaps linger on a plateau, where
  each student is equally near both teachers, and then specialise. (c, d) The error on the plateau,
  and its exponential tail. Lines: theory. Markers: means over simulated runs at N = 100,000, with
  standard errors. (e) From a seed of 1e-6, which the noise of single steps would swamp at this N,
  the plateau is longer; theory only. (f) The transfer function, erf(x/sqrt 2), beside tanh x. The
  rate eta = 1.5, the start Q = 0.5 times the identity and the seeds X_R = R_11 = R_22 are our
  choice.
network: committee
model: {K: 2, M: 2, eta: 1.5, Q0: 0.5, perturbation: 0.01}
time: {stop: 120, points: 481, markers: 13}
simulation: {N: 100000, runs: 12, seed: 0}
panels:
  - plot: curves
    show: ['R[1,1]', 'R[1,2]']
    title: &seeded '$X_R = 0.01$'
  - plot: curves
    show: ['Q[1,1]', 'Q[1,2]']
    title: *seeded
  - plot: curves
    ylim: [0, 0.08]
    curves: &seeds
      - model: {perturbation: 0.01}
      - {model: {perturbation: 1e-6}, simulation: null, time: {stop: 300, points: 601}}
  - plot: curves
    yscale: log
    curves: *seeds
  - plot: curves
    title: '$X_R = 10^{-6}$'
    show: ['R[1,1]', 'R[1,2]', 'Q[1,1]', 'Q[1,2]']
    ylabel: overlaps
    model: {perturbation: 1e-6}
    simulation: null
    time: {stop: 300, points: 601}
  - plot: scan
    simulation: null
    analysis: transfer
    vary: {analysis.x: {start: -4, stop: 4, points: 101}}
    show: [g, tanh]
    ylabel: output of a unit
