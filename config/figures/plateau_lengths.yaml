# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The plateau lasts as the logarithm of the perturbation $X_R$ that breaks the symmetry. (a) From
  identical students, each factor of 100 adds the same time. (b) Dots: the time at which the
  equations' error falls through half the plateau's height. Thin lines: the slope
  $-1/\lambda_\mathrm{esc}$, from the Jacobian at the plateau. Distinct students meet another
  plateau, and leave it more slowly. We start from $R_{11} = R_{22} = X_R$: the lectures' $R_{12} =
  X_R = -R_{21}$ has no part along the escaping mode, and excites it only at the order $X_R^2$. Our
  $t$ is the lectures' $\alpha$.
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
