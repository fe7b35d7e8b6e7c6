# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A good student learns from a restricted set of $\alpha N$ examples with output noise $\lambda$.
  (a) With each rule the error first falls, and then rises again. Under the Hebb rule this is the
  good start being forgotten, since from a random one the error never rises at a constant rate. (b)
  The lowest error, and (c) the time at which to stop for it: a larger set gives a lower and later
  minimum. Lines: theory, exact for the Hebb rule and mean-field for the others, with a band for its
  error. Markers: means over simulated runs, or the minimum of that mean, with standard errors. The
  minima are shallow, so theory and simulation both fix their depth far better than their time: in
  (c) the two are compared only to some 30%. The mean-field theory and this figure are ours, not the
  sources'.
network: perceptron
model: {eta: 0.5, gamma: 0, Q0: 1, R0: 0.6, teacher: {flip: 0.2}}
time: {start: 0.05, stop: 14, spacing: log, markers: 50}
simulation: {N: 2000, runs: 96, seed: {formula: 10*alpha}}  # a separate seed for each point
legend: shared
panels:
  - plot: curves
    title: '$\alpha = 1$'
    model: {alpha: 1}
    time: {markers: 12}
    sweep: &rules {rule: [hebb, perceptron, adatron]}
    xscale: log
  - &lowest
    plot: scan
    analysis: early_stopping
    show: [E_g_min]
    sweep: *rules
    vary: {alpha: {start: 0.5, stop: 2.5, points: 9, markers: 5}}
  - <<: *lowest
    show: [t_min]
    ylim: [0, null]
