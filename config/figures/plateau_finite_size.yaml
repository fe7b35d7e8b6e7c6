caption: >-
  From a random start, the plateau's length grows as ln N; K = M = 2. (a-c) The overlaps of one run
  at eta = 0.5, with its units numbered after the teachers that they end nearest. Markers: the run.
  Lines: theory from that run's own initial overlaps. The noise of single steps also feeds the
  escape, so the two need not leave together. (d) The mean time at which the error falls through
  0.017, half the plateau's height at eta = 1.5, over 250 runs at each N, with standard errors. Thin
  line: the predicted slope 1/(2 lambda_esc) = 6.55, for a typical seed and without that noise. The
  rates, the level and the mean square length 0.5 of the start are our choice.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.5, start: random}
time: {stop: 300, points: 601, markers: 31}
theory: {from_run: 0}
simulation: {runs: 1, seed: 0, match: true}
panels:
  - &one_run
    plot: curves
    title: '$N = 100$'
    simulation: {N: 100}
    show: [R]
    ylabel: '$R_{in}$'
    ylim: [-0.15, 1.05]
  - {<<: *one_run, title: '$N = 500$', simulation: {N: 500}, legend: false}
  - {<<: *one_run, title: '$N = 1000$', simulation: {N: 1000}, legend: false}
  - plot: scan
    model: {eta: 1.5}
    time: {stop: 220}
    theory: null
    simulation: {N: 100, runs: 250, level: &level 0.017}
    guides: [{name: plateau_law, level: *level, label: 'slope $1/(2\lambda_\mathrm{esc})$'}]
    vary: {N: {start: 100, stop: 10000, spacing: log, points: 5}}
    show: [plateau_length]
    xscale: log
    ylabel: 'mean plateau length $t_\mathrm{p}$'
    curves: [{label: simulation}]
