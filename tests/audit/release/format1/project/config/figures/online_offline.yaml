# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal on-line rule, which sees each example once, against the Gibbs and Bayes students,
  which keep them all. (a, b) Without noise, and under output noise, it ends with twice the Bayes
  error. (c) Under weight noise it ends as good as Bayes. The settings are our choice.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {rule: optimal, eta: 1, Q0: 0}
time: {start: 0.1, stop: 1000, spacing: log, markers: 9}
# N is large because under weight noise the rule from J = 0 lags by about 40/N at the last time.
simulation: {N: 20000, runs: 8, seed: 0}
height: 62
panels:
  - &panel
    plot: curves
    title: clean teacher
    xscale: log
    yscale: log
    ylim: [3e-4, 0.6]
    curves:
      - {label: on-line}
      - {label: Gibbs, analysis: {name: offline, student: gibbs}, simulation: null}
      - {label: Bayes, analysis: {name: offline, student: bayes}, simulation: null}
  - <<: *panel
    title: output noise
    model: {teacher: {flip: 0.1}}
  - <<: *panel
    title: weight noise
    model: {teacher: {omega: 0.95105652}}  # cos(0.1 pi)
