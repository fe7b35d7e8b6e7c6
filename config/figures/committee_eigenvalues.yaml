# yaml-language-server: $schema=../figure.schema.json
caption: >-
  How fast a network of two erf units converges to its teacher, against the learning rate $\eta$.
  The slowest eigenvalue of the linearised equations within the span of the teacher's units,
  $\lambda_1$, and the slowest outside it, $\lambda_2$, with the output weights $w$ (a) fixed, or
  (b) trained at the same rate. $\lambda_1$ is linear in the rate, and five times smaller if $w$ is
  trained. $\lambda_2$ is the same in both, and changes sign at the critical rate $\eta_\mathrm{c} =
  2.3068$. (c) The generalisation error $E_\mathrm{g}$ decays at the larger of $2\lambda_1$ and
  $\lambda_2$, so the two curves coincide near $\eta_\mathrm{c}$. Reading the lectures' abscissa as
  $\eta/\eta_\mathrm{c}$ is our choice.
network: committee
model: {K: 2, M: 2}
analysis: relaxation
panels:
  - &eigenvalues
    plot: scan
    vary: {eta: {start: 0.002, stop: 2.5, points: 251}}
    against: relative_eta
    xlim: [0, 1.1]
    ylim: [-0.16, 0.09]
    marks: [{y: 0}, {x: 1}]
    title: 'fixed $w$'
    show: [lambda_1, lambda_2]
  - {<<: *eigenvalues, title: 'trained $w$', model: {eta_w: eta}}
  - <<: *eigenvalues
    title: decay of the error
    show: [E_g_rate]
    ylabel: '$\mathrm{d}\,\ln E_\mathrm{g}\,/\,\mathrm{d}t$'
    curves:
      - {label: 'fixed $w$'}
      - {label: 'trained $w$', model: {eta_w: eta}}
