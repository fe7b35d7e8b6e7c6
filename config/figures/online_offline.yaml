# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal on-line perceptron rule ("optimal"), which sees each example once, against three
  students that keep them all: the best possible guess (Bayes), a random draw from the posterior
  (Gibbs), and the perceptron of maximum stability. $E_\mathrm{g}$ is the generalisation error, and
  $t$ the number of examples per input, which the lectures call $\alpha$. Top: the errors with
  correct labels, with a tenth of them flipped, and with noise in the teacher's weights. Bottom: the
  same, divided by the Bayes error. The on-line rule ends at twice that error in (d) and (e), and at
  the Bayes error itself in (f). Under noise, the line of maximum stability ends at the capacity,
  past which no perceptron fits all the labels. Lines: theory. Markers: means over simulated runs,
  with standard errors. The settings are our choice.
network: perceptron
model: {rule: optimal, eta: 1, Q0: 0}
time: {start: 0.1, stop: 1000, spacing: log}
# N is large because under weight noise the rule from J = 0 lags by about 40/N at the last time.
simulation: {N: 20000, runs: 8, seed: 0}
share: both
legend: shared
panels:
  - &errors
    plot: curves
    title: clean teacher
    xscale: log
    yscale: log
    curves: &students
      - {label: Bayes, analysis: {name: offline, student: bayes}, simulation: null}
      - {label: Gibbs, analysis: {name: offline, student: gibbs}, simulation: null}
      - label: maximum stability
        analysis: {name: offline, student: stability}
        simulation: null
        line: dashdot
      - {label: optimal}
  - {<<: *errors, title: output noise, model: &output {teacher: {flip: 0.1}}}
  - {<<: *errors, title: weight noise, model: &weight {teacher: {omega: {formula: cos(0.1*pi)}}}}
  - &ratios
    plot: curves
    ratio: true
    xscale: log
    ylim: [0.9, 2.2]
    marks: {y: 2}
    curves: *students
  - {<<: *ratios, model: *output}
  - {<<: *ratios, model: *weight}
