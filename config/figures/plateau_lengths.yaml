# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A network of two erf units stays on its plateau for a time $t_\mathrm{p}$ that grows as
  $\ln(1/X_R)$, where $X_R$ is the initial overlap of each unit with its own teacher unit. All lines
  are theory. $E_\mathrm{g}$ is the generalisation error, and $t$ the number of examples per input,
  which the lectures call $\alpha$. (a) From identical units, each factor of 100 adds the same time.
  (b) $t_\mathrm{p}$, at which the error falls through half the plateau's height. Grey: the slope
  against $\ln X_R$, predicted from the growth rate $\lambda_\mathrm{esc}$ of a deviation from the
  plateau. Distinct units meet another plateau, and leave it more slowly. (c) Units that start
  almost identical visit both plateaus in turn. The lectures' start, $R_{12} = X_R = -R_{21}$,
  excites the escape only at the order $X_R^2$, so we take $R_{11} = R_{22} = X_R$.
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
    ylim: [0, 0.1]
  - plot: scan
    analysis: plateau_length
    guides: [{name: plateau_law, label: 'slope $-1/\lambda_\mathrm{esc}$'}]
    vary: {perturbation: [1e-12, 1e-10, 1e-8, 1e-6]}
    show: [plateau_length]
    xscale: log
    ylabel: 'plateau length $t_\mathrm{p}$'
    curves:
      - {label: identical units}
      - {label: distinct units, model: {Q0: 0.5}}
  - plot: curves
    title: two plateaus in one run
    time: {stop: 400, points: 1001}
    model: {Q0: [[0.5, 0.499999], [0.499999, 0.5]], perturbation: 1e-12}
    ylim: [0.025, 0.05]
    marks: [{y: 0.04111, label: identical}, {y: 0.03463, label: distinct}]
