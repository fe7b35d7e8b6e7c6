# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Under label noise $\sigma$, each spare unit of the student adds to its residual error. $K = M + L$
  erf units with fixed output weights learn $M = 2$. (a) The spare units shrink, but go on following
  the noise. (b) The residual error. As the rate falls, it approaches the formula of Goldt, Advani,
  Saxe, Krzakala and Zdeborová (2019), $\eta\sigma^2(L + M/\sqrt{3})/(2\pi)$. Without the slight
  decay, two spare units would grow very slowly in opposite directions, and never come to rest.
  Lines: theory, in (b) at its stable state. Markers: means over simulated runs, with standard
  errors. The rates, the noise and the starts are our choice.
network: committee
model: {M: 2, eta: 0.05, label_noise: 0.01, gamma: {formula: 4*(eta*label_noise)**2}}
simulation: {N: 200, runs: 16, seed: 0}
panels:
  - plot: curves
    title: '$\eta = 0.2$'
    model: {eta: 0.2, perturbation: 0.5}
    time: {stop: 1000, points: 401}
    simulation: {N: 1000, runs: 8}
    yscale: log
    curves:
      - {label: '$L = 0$', model: {K: 2}}
      - {label: '$L = 1$', model: {Q0: [[0.5, 0, 0], [0, 0.5, 0], [0, 0, 0.002]]}}
      - label: '$L = 2$'
        model: {Q0: [[0.5, 0, 0, 0], [0, 0.5, 0, 0], [0, 0, 0.002, 0], [0, 0, 0, 0.001]]}
  - plot: scan
    title: residual error
    parameters: {L: 0}
    model: {K: {formula: M + L}, Q0: 0.001, perturbation: 0.03}
    analysis: residual_error
    time: {stop: {formula: 400/eta}}
    vary: {L: [0, 1, 2, 3, 4]}
    show: {formula: E_g/(eta*label_noise**2), label: scaled}
    guides: {formula: (L + M/sqrt(3))/(2*pi), label: Goldt et al.}
    xlabel: spare units $L$
    ylabel: '$E_\mathrm{g}/(\eta\sigma^2)$'
    ylim: [0, null]
    curves:
      - {label: '$\eta = 0.2$', color: C3, line: solid, model: {eta: 0.2}, simulation: {runs: 32}}
      - {label: '$\eta = 0.05$', color: C4, line: solid}
