# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Four erf units with trained output weights learn a single one, from labels with noise of standard
  deviation 0.3. $E_\mathrm{g}$ is the generalisation error with all units, and $t$ the number of
  examples per input. (a) Learning without dropout, with the constant probability of dropping a unit
  that is best for $t = 20$, and with the best schedule in 10 pieces. (b) Those probabilities.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: committee
model: {K: 4, M: 1, eta: 0.5, eta_w: 0.1, Q0: 1, R0: [[0], [0.03], [0.07], [0.1]], label_noise: 0.3}
time: {stop: 20}
simulation: {N: 5000, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    yscale: log
    curves:
      - &constant {label: best constant, model: {dropout: {best_at: 20, pieces: 1}}}
      - &best {label: best schedule, model: {dropout: {best_at: 20, pieces: 10}}}
      - {label: no dropout}
  - {plot: curves, show: [dropout], simulation: null, ylim: [0, 1], curves: [*constant, *best]}
