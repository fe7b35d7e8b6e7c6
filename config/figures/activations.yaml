# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A network of two hidden units learns another, for three activation functions. $E_\mathrm{g}$ is
  the generalisation error, and $t$ the number of training steps per input. (a) Each meets the
  plateau that Saad and Solla (1995) found for erf units, on which both student units are equally
  near both teacher units. Its height and length depend on the activation. (b) A student whose
  activation is not its teacher's keeps an error, which is small if the two are alike. (c) So does a
  student that lacks the teacher's thresholds $c_n$, unless it trains its own, $b_i$. (d) These
  approach the teacher's as the plateau ends. Lines: theory. Markers: means over simulated runs,
  with standard errors. Each run leaves the plateau at a slightly different time, so on the
  exponential tails the markers test the lines only to some 30%.
network: committee
model: {K: 2, M: 2, eta: 0.7, Q0: 0.5, perturbation: 0.03}
time: {stop: 200, points: 401}
simulation: {N: 20000, runs: 8, seed: 0}
panels:
  - plot: curves
    title: the plateau
    sweep: &units {activation: [erf, tanh, gelu]}
    yscale: log
    ylim: &range [1e-5, 1]
  - plot: curves
    title: learning an erf teacher
    model: {teacher_activation: erf}
    sweep: *units
    yscale: log
    ylim: *range
  - plot: curves
    title: a tanh teacher with thresholds
    model: &thresholds {activation: tanh, teacher_bias: [0.5, -0.3]}
    yscale: log
    ylim: *range
    curves:
      - {label: '$b_i = 0$'}
      - {label: 'trained $b_i$', model: {eta_bias: eta}}
  - plot: curves
    title: trained thresholds
    model: {<<: *thresholds, eta_bias: eta}
    show: [bias]
    ylabel: '$b_i$'
    ylim: [-0.4, 0.6]
    marks: [{y: 0.5, label: '$c_1$'}, {y: -0.3, label: '$c_2$'}]
