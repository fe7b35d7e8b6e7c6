# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron that starts near its teacher learns from $\alpha N$ stored examples, a fifth of which
  have the wrong label. $E_\mathrm{g}$ is the generalisation error, and $t$ the number of training
  steps per input. (a) With each learning rule the error first falls, and then rises again. (b) The
  lowest error, and (c) the time at which to stop for it: a larger set gives a lower and later
  minimum. Lines: theory, which is exact for the Hebb rule, and mean-field with a band for its error
  for the others. Markers: means over simulated runs, or the minimum of that mean, with standard
  errors. The minima are shallow, so their depth is fixed far better than their time.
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
    curves:
      - {label: Hebb, model: {rule: hebb}, simulation: {N: 4000, runs: 256}}
      - {label: perceptron, model: {rule: perceptron}}
      - {label: AdaTron, model: {rule: adatron}}
    xscale: log
  - &lowest
    plot: scan
    analysis: early_stopping
    show: [E_g_min]
    vary: {alpha: {start: 0.5, stop: 2.5, points: 5}}
    curves:
      - label: Hebb
        model: {rule: hebb}
        simulation: {N: 4000, runs: 256}
        vary: {alpha: {start: 0.5, stop: 2.5, points: 41, markers: 5}}
      - {label: perceptron, model: {rule: perceptron}, analysis: &finer {tolerance: 0.005}}
      - {label: AdaTron, model: {rule: adatron}, analysis: *finer}
  - <<: *lowest
    show: [t_min]
    ylim: [0, null]
