# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A linear unit with $N$ inputs learns at the rate $\eta$ from batches of $\beta N$ examples, whose
  steps are summed. $E_\mathrm{g}$ is the generalisation error, and $t$ the number of examples per
  input. (a) At this rate, larger batches learn more slowly. (b) After a fixed number of examples,
  small batches cost nothing; the higher the rate, the smaller the batch that does harm. (c) One
  update multiplies the error by $(1 - \eta\beta)^2 + \eta^2\beta$. This is 1 at the critical rate
  $\eta_\mathrm{c} = 2/(1 + \beta)$, and least at half that rate, on the grey diagonal. (d) The
  critical rate, also for a network of two erf units. Lines: theory. Markers: means over simulated
  runs, with standard errors.
network: committee
model: {K: 1, M: 1, activation: linear, Q0: 0}
simulation: {N: 20000, runs: 16, seed: 0}
panels:
  - plot: curves
    title: '$\eta = 0.6$'
    model: {eta: 0.6}
    time: {stop: 12, markers: 13}
    sweep: {batch.fraction: [0.25, 1, 2]}
    yscale: log
  - plot: scan
    title: 'the error at $t = 12$'
    time: [12]
    vary: {batch.fraction: [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4]}
    sweep: {eta: [0.2, 0.4, 0.6]}
    xscale: log
    yscale: log
  - plot: scan
    title: one update
    time: {stop: {formula: batch.fraction}}
    vary: {eta: {start: 0, stop: 1.8, points: 91, markers: 19}}
    sweep: {batch.fraction: [0.25, 1, 2]}
    show: {formula: 2*E_g, label: factor}
    ylabel: '$E_\mathrm{g}(\beta)/E_\mathrm{g}(0)$'
    ylim: [0, 1.25]
    marks: {y: 1}
    guides: {formula: eta}
  - plot: scan
    title: critical and fastest rate
    model: {eta: 0.01}
    analysis: relaxation
    simulation: null
    vary: {batch.fraction: {start: 0.02, stop: 20, spacing: log, points: 61}}
    show: [eta_c]
    xscale: log
    ylabel: '$\eta$'
    curves:
      - label: '$\eta_\mathrm{c}$, linear'
        guides: {formula: 1/(1 + batch.fraction), label: 'fastest, linear'}
      - {label: '$\eta_\mathrm{c}$, two erf units', model: {K: 2, M: 2, activation: erf}}
