# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A student with $L$ more erf units than its teacher's two learns at the rate $\eta$ from labels
  with noise of standard deviation $\sigma$. $E_\mathrm{g}$ is the generalisation error, and $t$ the
  number of training steps per input. (a) Each spare unit adds to the error that remains. (b) The
  squared length $Q_{33}$ of a single spare unit shrinks to the level of the noise. Two spare units
  shrink much less, because they point in opposite directions and cancel. (c) The error that remains
  grows with $L$. As the rate falls, it approaches the formula of Goldt, Advani, Saxe, Krzakala and
  Zdeborová (2019), $\eta\sigma^2(L + 2/\sqrt{3})/(2\pi)$. A slight weight decay keeps such pairs
  from growing. Lines: theory. Markers: means over simulated runs, with standard errors.
network: committee
parameters: {L: 0}
model: {M: 2, eta: 0.05, label_noise: 0.01, gamma: {formula: 4*(eta*label_noise)**2}}
simulation: {N: 200, runs: 16, seed: 0}
panels:
  - &curves
    plot: curves
    title: '$\eta = 0.2$'
    model:
      eta: 0.2
      K: {formula: M + L}
      Q0: {formula: (i == j)*(0.5 if i <= M else 0.6/i)}
      perturbation: 0.5
    time: {stop: 2000, points: 401}
    simulation: {N: 1000, runs: 8}
    yscale: log
    sweep: {L: [0, 1, 2]}
  - <<: *curves
    title: a spare unit
    show: ['Q[3,3]']
    sweep: {L: [1, 2]}
  - plot: scan
    title: residual error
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
      - {label: '$\eta = 0.2$', model: {eta: 0.2}, simulation: {runs: 32}}
      - {label: '$\eta = 0.05$'}
