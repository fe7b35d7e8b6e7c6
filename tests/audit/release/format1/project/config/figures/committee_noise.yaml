# yaml-language-server: $schema=../figure.schema.json
caption: >-
  What limits learning, for K = M = 2 and eta = 1. (a) Label noise of standard deviation sigma, and
  weight decay gamma, each leave a residual error. (b) Under label noise, a rate that falls as
  1/(1 + t/100) removes it. (c, d) Output weights that start wrong leave a residual error too,
  unless they are trained; the teacher's are 1. Lines: theory. Markers: means over simulated runs,
  with standard errors. All settings are our choice.
network: committee
model: {K: 2, M: 2, eta: 1, Q0: 0.5, perturbation: 0.1}
time: {stop: 250, points: 501}
simulation: {N: 4000, runs: 16, seed: 0}
panels:
  - plot: curves
    title: noise and decay
    yscale: log
    ylim: [1e-5, null]
    curves:
      - {label: neither}
      - model: {label_noise: 0.1}
      - model: {gamma: 0.002}
  - plot: curves
    title: 'annealing, $\sigma = 0.1$'
    model: {label_noise: 0.1}
    time: {start: 1, stop: 3000, spacing: log}
    simulation: {N: 1000}
    xscale: log
    yscale: log
    curves:
      - {label: constant rate}
      - {label: falling rate, model: {eta: {initial: 1, timescale: 100, power: 1}}}
  - plot: curves
    title: second layer
    model: {w0: &wrong [0.8, 0.6]}
    yscale: log
    curves:
      - {label: 'fixed $w$'}
      - {label: 'trained $w$', model: {eta_w: eta}}
  - plot: curves
    title: trained output weights
    model: {w0: *wrong, eta_w: eta}
    show: [w]
