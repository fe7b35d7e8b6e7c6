# yaml-language-server: $schema=../figure.schema.json
caption: >-
  From a random start, the plateau's length grows as ln N; K = M = 2. Units are numbered after the
  teachers that they end nearest. (a-c) One run at eta = 0.5 (markers), and the theory from that
  run's own initial overlaps (lines). The noise of single steps also feeds the escape, so the two
  need not leave together. (d) Means over 48 such runs. (e) The mean time at which the error falls
  through 0.017, about half the plateau's height at eta = 1.5, over 200 runs at each N. Thin line:
  the predicted slope 1/(2 lambda_esc) = 6.55, from a typical seed and without that noise. (f) Single
  runs scatter alike at every N. Bars are standard errors; the sizes share their seed, so their
  errors are correlated. The rates, the level and the start's mean square length 0.5 are our choice.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.5, start: random}
time: {stop: 300, points: 601}
simulation: {runs: 1, seed: 0, match: true}
panels:
  - &one_run
    plot: curves
    title: '$N = 100$'
    theory: {from_run: 0}
    simulation: {N: 100}
    show: [R]
    ylabel: '$R_{in}$'
    ylim: [-0.15, 1.05]
  - {<<: *one_run, title: '$N = 500$', simulation: {N: 500}, legend: false}
  - {<<: *one_run, title: '$N = 1000$', simulation: {N: 1000}, legend: false}
  - plot: curves
    theory: null
    simulation: {runs: 48}
    sweep: {N: [100, 500, 1000]}
    show: ['R[1,1]']
    ylabel: 'mean $R_{11}$'
  - &lengths
    plot: scan
    model: {eta: 1.5}
    time: {stop: 200}
    theory: null
    simulation: {runs: 200, level: &level 0.017}
    guides: [{name: plateau_law, level: *level, label: 'slope $1/(2\lambda_\mathrm{esc})$'}]
    vary: {N: {start: 100, stop: 10000, spacing: log, points: 5}}
    show: [plateau_length]
    xscale: log
    ylabel: 'mean plateau length $t_\mathrm{p}$'
  - <<: *lengths
    guides: null
    show: [plateau_length_std]
    ylabel: 'standard deviation of $t_\mathrm{p}$'
    ylim: [0, 20]
