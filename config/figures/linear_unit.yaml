# yaml-language-server: $schema=../figure.schema.json
caption: >-
  One linear unit learns a linear teacher at the rate $\eta$. $E_\mathrm{g}$ is the generalisation
  error, and $t$ the number of examples per input, which the lectures call $\alpha$. (a) The error
  changes as $\exp[(\eta^2 - 2\eta)t]$: it decays if $\eta$ is less than the critical rate
  $\eta_\mathrm{c} = 2$, stays level at that rate, and grows at a larger one. (b) That exponent,
  from the eigenvalues at the solution; learning is fastest at $\eta = 1$. Lines: theory. Markers:
  means over simulated runs, with standard errors. The settings are our choice.
network: committee
model: {K: 1, M: 1, activation: linear, Q0: 0.5}
panels:
  - plot: curves
    time: {stop: 8}
    # With binary inputs a step at eta = 2 keeps the error exactly; Gaussian ones add 8 t/N of it.
    simulation: {N: 4000, runs: 12, seed: 0, inputs: binary}
    sweep: {eta: [0.3, 1, 2, 2.2]}
    yscale: log
  - plot: scan
    analysis: relaxation
    vary: {eta: {start: 0.01, stop: 2.3, points: 101}}
    show: [E_g_rate]
    ylabel: '$\mathrm{d}\,\ln E_\mathrm{g}\,/\,\mathrm{d}t$'
    xlim: [0, 2.3]
    marks: [{y: 0}, {x: 2, label: '$\eta_\mathrm{c}$'}]
