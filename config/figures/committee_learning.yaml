# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two erf units learn two orthonormal teacher units. (a, b) The overlaps linger on a plateau, where
  each student is equally near both teachers, and then specialise. (c, d) The error on the plateau,
  and its exponential tail. Lines: theory. Markers: means over simulated runs, with standard errors.
  The perturbation $X_R = R_{11} = R_{22}$ breaks the symmetry. One of $10^{-6}$ has no markers,
  since the noise of single steps would swamp it at this $N$. That noise also shifts the time at
  which each run with the larger perturbation specialises, so from then on the markers test the
  lines only to some 20%, and to 35% far down the tail. The rate, the start and the perturbations
  are our choice. Our $t$ is the lectures' $\alpha$.
network: committee
model: {K: 2, M: 2, eta: 1.5, Q0: 0.5, perturbation: 0.005}
time: {stop: 240, points: 481, markers: 17}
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
