# yaml-language-server: $schema=../figure.schema.json
caption: >-
  What limits the learning of a network of two erf units. $E_\mathrm{g}$ is the generalisation
  error, and $t$ the number of examples per input, which the lectures call $\alpha$. (a) Noise of
  standard deviation $\sigma$ in the labels, and a weight decay $\gamma$, each leave an error. (b)
  Under label noise, the error goes on falling if the learning rate falls as $1/t$. (c) Output
  weights $w$ that start wrong leave an error too, unless they are trained. (d) They then approach
  the teacher's, which are 1. Lines: theory. Markers: means over simulated runs, with standard
  errors. The settings are our choice.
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
      - {label: no noise or decay}
      - model: {label_noise: 0.1}
      - model: {gamma: 0.002}
  - plot: curves
    title: annealing
    model: {label_noise: 0.1}
    time: {start: 1, stop: 3000, spacing: log}
    simulation: {N: 1000}
    xscale: log
    yscale: log
    curves:
      - {label: '$\sigma = 0.1$'}
      - {label: '$\sigma = 0.1$ and a falling rate', model: {eta: {initial: 1, timescale: 100, power: 1}}}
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
