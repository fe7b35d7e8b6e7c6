# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Power laws at late times. (a) The four rules, with exponents 1/2, 1/3, 1 and 1. (b) A normalised
  perceptron keeps an error proportional to a constant rate; annealed as 2 sqrt(2 pi)/t, it reaches
  1.27/t. (c) AdaTron under weight noise: a constant rate leaves an error, a rate that falls as
  1/sqrt(t) gives the exponent 1/4, and only one that falls as 1/t gives 1/2. The settings are our
  choice. Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {eta: 1, Q0: 1, R0: 0.2}
time: {start: 1, stop: 1e4, spacing: log, markers: 9}
simulation: {N: 500, runs: 16, seed: 0}
guides: [{name: asymptote, label: predicted law}]
height: 68
panels:
  - plot: curves
    title: clean teacher
    xscale: log
    yscale: log
    ylim: [5e-5, 0.6]
    curves:
      - model: {rule: hebb}
      - model: {rule: perceptron}
      - model: {rule: adatron}
      - model: {rule: optimal}
  - plot: curves
    title: normalised perceptron
    model: {rule: perceptron, normalise: true}
    xscale: log
    yscale: log
    ylim: [5e-5, 0.6]
    curves:
      - sweep: {eta: [0.5, 0.05]}
        label: ''
        guides: [{name: residual_error, label: residual error}]
      - label: '$\eta \propto 1/t$'
        model: {eta: {initial: 2.50662827, timescale: 2, power: 1}}
  - plot: curves
    title: AdaTron, weight noise
    model: {rule: adatron, teacher: {omega: 0.95105652}}
    xscale: log
    yscale: log
    ylim: [4e-4, 0.6]
    curves:
      - label: constant $\eta$
        guides: [{name: residual_error, label: residual error}]
      - label: '$\eta \propto t^{-1/2}$'
        model: {eta: {initial: 1, timescale: 1, power: 0.5}}
      - label: '$\eta \propto 1/t$'
        model: {eta: {initial: 1, timescale: 10.6896, power: 1}}
