caption: >-
  The slowest eigenvalues at the perfect student, for K = M = 2. (a) lambda_1 is linear in the rate,
  and five times slower when the output weights are trained at the same rate. lambda_2 is the same
  for both, and changes sign at eta_c = 2.3068. (b) The error is quadratic in the first mode, so it
  decays at the larger of 2 lambda_1 and lambda_2. Reading the lectures' abscissa as eta/eta_c is
  our choice.
network: committee
model: {K: 2, M: 2}
analysis: relaxation
panels:
  - plot: scan
    vary: &rates {eta: {start: 0.002, stop: 2.33, points: 241}}
    against: relative_eta
    show: [lambda_1, lambda_2]
    xlim: &below [0, 1.01]
    ylim: &slow [-0.15, 0.005]
    curves: &layers
      - {label: 'fixed $w$'}
      - {label: 'trained $w$', model: {eta_w: eta}}
  - plot: scan
    vary: *rates
    against: relative_eta
    show: [E_g_rate]
    ylabel: '$\mathrm{d}\,\ln E_\mathrm{g}\,/\,\mathrm{d}t$'
    xlim: *below
    ylim: *slow
    curves: *layers
