# yaml-language-server: $schema=../figure.schema.json
caption: >-
  If a fraction $\lambda$ of the labels is flipped, the optimal perceptron rule still has the
  generalisation error $E_\mathrm{g} = C/t$ after $t$ examples per input, but with a larger $C$,
  which diverges at $\lambda = 1/2$. For the cut-off rule, a crude form of it that ignores blatant
  mistakes, $C$ diverges already at $\lambda = 0.294$. Lines: the limit $C$. Markers: $t
  E_\mathrm{g}$ at $t = 20000$, as means over simulated runs with standard errors; they lie a little
  below the limit. The cut-off rule and the simulations are our addition to the lectures.
network: perceptron
model: {eta: 1, Q0: 1, R0: 0.5}
time: {values: [20000]}
simulation: {N: 200, runs: 16, seed: 0}
analysis: asymptote
panels:
  - plot: scan
    time_power: 1
    ylabel: '$C = \lim\, t\, E_\mathrm{g}$'
    xlim: [-0.01, 0.51]
    yscale: log
    ylim: [0.5, 3000]
    marks: [{x: 0.294}, {x: 0.5}]
    curves:
      - {model: {rule: optimal}, vary: {teacher.flip: {stop: 0.38, points: 96, markers: 9}}}
      - model: {rule: optimal}
        simulation: null
        vary: {teacher.flip: {start: 0.38, stop: 0.495, points: 47}}
      - model: {rule: cutoff}
        simulation: {runs: 48}
        vary: {teacher.flip: {stop: 0.25, points: 101, markers: 6}}
      - model: {rule: cutoff}
        simulation: null
        vary: {teacher.flip: {start: 0.25, stop: 0.2935, points: 88}}
