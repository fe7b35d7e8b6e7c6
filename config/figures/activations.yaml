# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two units learn two, with activations whose averages have no closed form. (a) Each meets the
  symmetric plateau that Saad and Solla (1995) found for erf units, at a height and for a time of
  its own. (b) A student whose activation is not its teacher's keeps a residual error, which is
  small if the two are alike. (c) So does a student that lacks the teacher's thresholds $c_n$,
  unless it trains its own. (d) The trained thresholds $b_i$ find the teacher's as the units
  specialise. Lines: theory. Markers: means over simulated runs, with standard errors. At this $N$
  each run leaves the plateau at a slightly different time. On the exponential tail such a delay is
  a factor, so there the markers test the lines only to some 30%. All settings are our choice.
network: committee
model: {K: 2, M: 2, eta: 0.7, Q0: 0.5, perturbation: 0.03}
time: {stop: 200, points: 401, markers: 17}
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
      - {label: '$b_i = 0$', color: C3}
      - {label: 'trained $b_i$', color: C4, model: {eta_bias: eta}}
  - plot: curves
    title: trained thresholds
    model: *thresholds
    show: [bias]
    ylabel: '$b_i$'
    ylim: [-0.4, 0.6]
    marks: [{y: 0.5, label: '$c_1$'}, {y: -0.3, label: '$c_2$'}]
    curves: [{color: C4, model: {eta_bias: eta}}]
