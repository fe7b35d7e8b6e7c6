# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A network of two erf units learns from one with two orthonormal units. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of examples per input, which the lectures call $\alpha$.
  (a) The overlaps $R_{in}$ of student unit $i$ with teacher unit $n$, and (b) the overlaps $Q_{ik}$
  among the student's units, linger on a plateau where each unit is equally near both teachers, and
  then specialise. The smaller the initial overlap $X_R = R_{11} = R_{22}$, the later they do so.
  (c) The error on the plateau, and (d) its exponential tail. Lines: theory. Markers: means over
  simulated runs, with standard errors. $X_R = 10^{-6}$ is not simulated, since the noise of single
  steps would swamp it. That noise also shifts the time at which each run specialises, so from then
  on the markers test the lines only to some 20%, and to 35% far down the tail. The settings are our
  choice.
network: committee
model: {K: 2, M: 2, eta: 1.5, Q0: 0.5, perturbation: 0.005}
time: {stop: 240, points: 481}
simulation: {N: 400000, runs: 6, seed: 0}
share: x
panels:
  - plot: curves
    show: ['R[1,1]', 'R[1,2]']
    curves: &perturbations
      - model: {perturbation: 0.005}
      - {model: {perturbation: 1e-6}, simulation: null}
  - {plot: curves, show: ['Q[1,1]', 'Q[1,2]'], curves: *perturbations}
  - {plot: curves, ylim: [0, 0.08], curves: *perturbations}
  - {plot: curves, yscale: log, ylim: [1e-6, 1], curves: *perturbations}
