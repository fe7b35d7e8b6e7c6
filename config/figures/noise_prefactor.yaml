# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Output noise $\lambda$ leaves the law $E_\mathrm{g} = C/t$ in place, and raises its prefactor. For
  the cut-off rule, a crude form of the optimal one, $C$ diverges at $\lambda = 0.294$. Lines: the
  limit $C$. Markers: $t E_\mathrm{g}$ at the last time, as means over simulated runs with standard
  errors; at a finite time they lie a little below the limit. The cut-off rule and the simulations
  are our addition. Our $t$ is the lectures' $\alpha$.
network: perceptron
model: {eta: 1, Q0: 1, R0: 0.5}
time: {values: [20000]}
simulation: {N: 200, runs: 16, seed: 0}
analysis: asymptote
panels:
  - plot: scan
    time_power: 1
    ylabel: '$C = \lim\, t\, E_\mathrm{g}$'
    xlim: [-0.01, 0.4]
    yscale: log
    marks: [{x: 0.294, label: '$\lambda = 0.294$'}]
    curves:
      - model: {rule: optimal}
        vary: {teacher.flip: {stop: 0.38, points: 96, markers: 9}}
      - model: {rule: cutoff}
        simulation: {runs: 48}
        vary: {teacher.flip: {stop: 0.25, points: 101, markers: 6}}
      - model: {rule: cutoff}
        simulation: null
        vary: {teacher.flip: {start: 0.25, stop: 0.2925, points: 86}}
