# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The plateau lasts as the logarithm of the seed X_R that breaks the symmetry; K = M = 2 and eta =
  1.5. (a) From identical students, each factor of 100 adds the same time. (b) Dots: the time at
  which the equations' error falls through half the plateau's height. Thin lines: the slope
  -1/lambda_esc, from the Jacobian at the plateau. Distinct students meet another plateau, and leave
  it more slowly. The starts are our choice: R = X_R times the identity, and either all Q_ik = 0.5
  or Q = 0.5 times the identity.
network: committee
model:
  K: 2
  M: 2
  eta: 1.5
  Q0: [[0.5, 0.5], [0.5, 0.5]]
panels:
  - plot: curves
    time: {stop: 250, points: 1001}
    sweep: {perturbation: [1e-6, 1e-8, 1e-10, 1e-12]}
    ylim: [0, 0.05]
  - plot: scan
    analysis: plateau_length
    guides: [{name: plateau_law, label: 'slope $-1/\lambda_\mathrm{esc}$'}]
    vary: {perturbation: [1e-12, 1e-10, 1e-8, 1e-6]}
    show: [plateau_length]
    dots: true
    xscale: log
    ylabel: 'plateau length $t_\mathrm{p}$'
    curves:
      - {label: identical students}
      - {label: distinct students, model: {Q0: 0.5}}
