# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The slowest eigenvalues at the perfect student, with the output weights $w$ fixed, or trained at
  the same rate. (a) $\lambda_1$ is linear in the rate, and five times slower if $w$ is trained.
  $\lambda_2$ is the same for both, and changes sign at $\eta_\mathrm{c} = 2.3068$. (b) The error is
  quadratic in the first mode, so it decays at the larger of $2\lambda_1$ and $\lambda_2$. Reading
  the lectures' abscissa as $\eta/\eta_\mathrm{c}$ is our choice.
network: committee
model: {K: 2, M: 2}
analysis: relaxation
share: y
panels:
  - &eigenvalues
    plot: scan
    vary: {eta: {start: 0.002, stop: 2.5, points: 251}}
    against: relative_eta
    show: [lambda_1, lambda_2]
    xlim: [0, 1.1]
    ylim: [-0.16, 0.09]
    marks: [{y: 0}, {x: 1}]
    legend: upper left
    curves:
      - {label: 'fixed $w$'}
      - {label: 'trained $w$', model: {eta_w: eta}}
  - <<: *eigenvalues
    show: [E_g_rate]
    ylabel: '$\mathrm{d}\,\ln E_\mathrm{g}\,/\,\mathrm{d}t$'
