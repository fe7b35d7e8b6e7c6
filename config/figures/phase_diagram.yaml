# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The phases of a linear unit that learns at the rate $\eta$ from labels with Gaussian noise of
  standard deviation $\sigma$. Below $\eta = 2$ the generalisation error $E_\mathrm{g}$ settles at
  $\eta\sigma^2/(4 - 2\eta)$; above it the weights diverge, whatever the noise. (a) The theory's
  error after 60 examples per input fills the plane, with contours. Each disc is a mean over
  simulated runs on the same colour scale, so it blends in where the two agree. (b) Two cuts through
  that plane, with the divergent rates marked at the top, by bars for the theory and by crosses for
  the simulation. Lines: theory. Markers: means over simulated runs, with standard errors.
network: committee
model: {K: 1, M: 1, activation: linear, Q0: 0}
time: [60]
simulation: {N: 10000, runs: 8, seed: 0}
panels:
  - plot: map
    across: {label_noise: {start: 0.1, stop: 1, points: 19, markers: 3}}
    up: {eta: {start: 0.15, stop: 2.85, points: 28, markers: 10}}
    cscale: log
    clim: [3e-4, 10]
    contours: [0.01, 0.1, 1]
    guides: {formula: '2', label: '$\eta = 2$'}
  - plot: scan
    vary: {eta: {start: 0.15, stop: 2.85, points: 55, markers: 10}}
    sweep: {label_noise: [0.1, 0.5]}
    yscale: log
