# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The slowest eigenvalues at the perfect student, for K = M = 2. (a) lambda_1 is linear in the rate;
  lambda_2 changes sign at eta_c = 2.3068. (b) Training the output weights at the same rate makes
  lambda_1 five times slower, and leaves lambda_2 as it is. (c) The error is quadratic in the first
  mode, so it decays at the larger of 2 lambda_1 and lambda_2. Reading the lectures' abscissa as
  eta/eta_c is our choice.
network: committee
model: {K: 2, M: 2}
analysis: relaxation
panels:
  - &eigenvalues
    plot: scan
    title: 'fixed $w$'
    vary: {eta: {start: 0.002, stop: 2.33, points: 161}}
    against: relative_eta
    show: [lambda_1, lambda_2]
    xlim: [0, 1.03]
    ylim: [-0.15, 0.005]
  - <<: *eigenvalues
    title: 'trained $w$'
    model: &trained {eta_w: eta}
  - <<: *eigenvalues
    title: decay of the error
    show: [E_g_rate]
    ylabel: '$\mathrm{d}\,\ln E_\mathrm{g}\,/\,\mathrm{d}t$'
    ylim: [-0.19, 0.005]
    curves:
      - {label: 'fixed $w$'}
      - {label: 'trained $w$', model: *trained}
