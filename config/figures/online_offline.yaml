# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal on-line rule, which sees each example once, against the Gibbs and Bayes students,
  which keep them all. (a) Without noise, and (b) under output noise, it ends with twice the Bayes
  error. (c) Under weight noise it ends as good as Bayes. (d) Its error over the late law of the
  Bayes student tends to these ratios, 2 and 1. The settings are our choice. Lines: theory. Markers:
  means over simulated runs, with standard errors. Our $t$ is the lectures' $\alpha$.
network: perceptron
model: {rule: optimal, eta: 1, Q0: 0}
time: {start: 0.1, stop: 1000, spacing: log, markers: 9}
# N is large because under weight noise the rule from J = 0 lags by about 40/N at the last time.
simulation: {N: 20000, runs: 8, seed: 0}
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
    legend: false
    model: &output {teacher: {flip: 0.1}}
  - <<: *panel
    title: weight noise
    legend: false
    model: &weight {teacher: {omega: {formula: cos(0.1*pi)}}}
  - plot: curves
    show: {formula: E_g*t^p/C, label: 'on-line $E_\mathrm{g}$ over Bayes, $C/t^p$'}
    xscale: log
    ylim: [0, 3.2]
    marks: [{y: 1}, {y: 2}]
    curves:  # C and p are those of the analysis offline, at t = 1e6
      - {label: clean, color: C4, parameters: {C: 0.4417, p: 1}}
      - {label: output noise, color: C3, parameters: {C: 0.9168, p: 1}, model: *output}
      - {label: weight noise, color: C5, parameters: {C: 0.2203, p: 0.5}, model: *weight}
