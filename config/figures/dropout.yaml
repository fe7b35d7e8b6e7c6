# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two erf units learn a single one, from labels with noise of standard deviation 0.3. $E_\mathrm{g}$
  is the generalisation error with both units, and $t$ the number of examples per input. (a)
  Learning without dropout, with the constant probability of dropping a unit that is best for $t =
  5$, and with the best schedule in 20 pieces. (b) Those probabilities. Lines: theory. Markers:
  means over simulated runs, with standard errors.
network: committee
model: {K: 2, M: 1, eta: 1, Q0: 0.1, label_noise: 0.3, R0: [[0.05], [0.0]]}
time: {stop: 5}
simulation: {N: 10000, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    yscale: log
    curves:
      - &constant {label: best constant, model: {dropout: {best_at: 5, pieces: 1}}}
      - &best {label: best schedule, model: {dropout: {best_at: 5, pieces: 20}}}
      - {label: no dropout}
  - {plot: curves, show: [dropout], simulation: null, curves: [*constant, *best]}
