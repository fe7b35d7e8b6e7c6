# yaml-language-server: $schema=../figure.schema.json
caption: >-
  At a small learning rate $\eta$, only the product $\eta t$ matters. One erf unit learns another.
  $E_\mathrm{g}$ is the generalisation error, and $t$ the number of training steps per input. (a)
  Learning curves for four rates. (b) Against $\eta t$ the three smaller rates collapse onto one
  curve. The largest departs from it, because the noise of its steps is no longer negligible. Inset:
  the time $t_{1/100}$ at which the error falls through 0.01 is proportional to $1/\eta$ until that
  noise takes over. Lines: theory. Markers: means over simulated runs, with standard errors.
network: committee
model: {K: 1, M: 1, Q0: 0.5}
time: {stop: {formula: 30/eta}}
simulation: {N: 1000, runs: 16, seed: 0}
panels:
  - plot: curves
    sweep: &rates {eta: [0.03, 0.1, 0.3, 1.5]}
    time: {start: 0.3, spacing: log}
    xscale: log
    yscale: log
  - plot: curves
    sweep: *rates
    against: {formula: eta*t}
    yscale: log
    ylim: [null, 30]
    inset:
      plot: scan
      vary: {eta: {start: 0.03, stop: 2, spacing: log, points: 25, markers: 5}}
      show: {formula: 'passage(E_g, 0.01)', label: '$t_{1/100}$'}
      xscale: log
      yscale: log
