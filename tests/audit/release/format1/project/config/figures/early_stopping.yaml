# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A student that starts at an error of 0.295 learns from a restricted set in which a fifth of the
  labels are wrong. With each rule the error first falls, and then rises as the set is overfitted.
  (a) The lowest error, and (b) the time at which to stop for it: a larger set gives a lower and
  later minimum. Lines: theory, exact for the Hebb rule and mean-field for the others, whose
  kinks come from sampling: it bounds the time to within a fifth. Markers: the minimum of the mean
  over simulated runs, with standard errors; the sizes share their seed. The mean-field theory and
  this figure are ours, not the sources'.
network: perceptron
model: {eta: 0.5, gamma: 0, Q0: 1, R0: 0.6, teacher: {flip: 0.2}}
time: {start: 0.05, stop: 14, spacing: log, markers: 50}
simulation: {N: 2000, runs: 96, seed: 0}
analysis: early_stopping
panels:
  - &lowest
    plot: scan
    show: [E_g_min]
    sweep: {rule: [hebb, perceptron, adatron]}
    vary: {alpha: {start: 0.5, stop: 2.5, points: 9, markers: 5}}
  - <<: *lowest
    show: [t_min]
    ylim: [0, null]
