# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A network of two erf units with $N$ inputs starts from random weights; $t$ is the number of
  examples per input. Its plateau grows longer as $\ln N$. (a-c) The overlaps $R_{in}$ of student
  unit $i$ with teacher unit $n$ in one run (markers), and in the theory from that run's initial
  overlaps (lines). The noise of single steps also drives the escape, so the two need not leave
  together. (d) The mean generalisation error of such runs, and the theory at each $N$, with a band
  of one standard deviation. (e) The mean time $t_\mathrm{p}$ at which that error falls through
  0.017, half the plateau's height. Grey: the limiting slope against $\ln N$, where
  $\lambda_\mathrm{esc}$ is the growth rate of a deviation from the plateau. (f) Single runs scatter
  alike at every $N$. The lines in (e) and (f) are the theory at finite $N$. Bars are standard
  errors. The settings are our choice.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.5, start: random}
time: {stop: 300, points: 601}
simulation: {runs: 1, seed: 0}
panels:
  - &one_run
    plot: curves
    title: '$\eta = 0.5$, $N = 100$'
    theory: {from_run: 0}
    simulation: {N: 100, match: true}
    show: [R]
    ylabel: '$R_{in}$'
    ylim: [-0.15, 1.05]
  - {<<: *one_run, title: '$\eta = 0.5$, $N = 500$', simulation: {N: 500, match: true}}
  - {<<: *one_run, title: '$\eta = 0.5$, $N = 1000$', simulation: {N: 1000, match: true}}
  - plot: curves
    title: '$\eta = 1.5$'
    model: {eta: 1.5}
    time: {start: 5, stop: 140, points: 136, markers: 16}
    theory: {N: {formula: N}}
    simulation: {runs: 200}
    sweep: {N: [200, 5000]}
    ylim: [0, 0.05]
  - &lengths
    plot: scan
    title: '$\eta = 1.5$'
    model: {eta: 1.5}
    time: {stop: 200}
    analysis: {name: plateau_length, N: {formula: N}, level: &level 0.017, paths: 4000}
    simulation: {runs: 200, seed: {formula: N}, level: *level}
    guides: [{name: plateau_law, level: *level, label: 'slope $1/(2\lambda_\mathrm{esc})$'}]
    vary: {N: {start: 100, stop: 10000, spacing: log, points: 5}}
    show: [plateau_length]
    spread: false
    xscale: log
    ylabel: 'mean plateau length $t_\mathrm{p}$'
  - <<: *lengths
    guides: null
    show: [plateau_length_std]
    ylabel: 'standard deviation of $t_\mathrm{p}$'
    ylim: [0, 20]
