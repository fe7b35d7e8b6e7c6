# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Output noise leaves the law E_g = C/t in place and raises its prefactor. The cut-off rule, a crude
  form of the optimal one, loses the law beyond a noise level of 0.294. Lines: the limit C. Markers:
  t E_g at the last time, as means over simulated runs with standard errors; they
  approach the limit from below. The cut-off rule and the simulations are our addition.
network: perceptron
model: {eta: 1, Q0: 1, R0: 0.5}
time: {values: [20000]}
simulation: {N: 200, runs: 16, seed: 0}
analysis: asymptote
panels:
  - plot: scan
    time_power: 1
    ylabel: '$C = \lim\, t\, E_\mathrm{g}$'
    xlim: [-0.01, 0.5]
    ylim: [0, 20]
    curves:
      - model: {rule: optimal}
        vary: {teacher.flip: {stop: 0.38, points: 96, markers: 9}}
      - model: {rule: cutoff}
        vary: {teacher.flip: {stop: 0.25, points: 101, markers: 6}}
