# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Power laws at late times. (a) The four rules. (b) A normalised perceptron keeps an error
  proportional to a constant rate; annealed as $2\sqrt{2\pi}/t$, it reaches $1.27/t$. (c) AdaTron
  under weight noise: a constant rate leaves an error, $\eta \propto t^{-1/2}$ gives the exponent
  $1/4$, and only $\eta \propto 1/t$ gives $1/2$. The settings are our choice. Lines: theory.
  Markers: means over simulated runs, with standard errors. Thin dotted lines: the predicted limits,
  with their laws. Our $t$ is the lectures' $\alpha$.
network: perceptron
model: {eta: 1, Q0: 1, R0: 0.2}
time: {start: 1, stop: 1e4, spacing: log, markers: 9}
simulation: {N: 500, runs: 16, seed: 0}
guides: asymptote
height: 72
share: y
panels:
  - &panel
    plot: curves
    title: clean teacher
    xscale: log
    yscale: log
    ylim: [3e-5, 1.5]
    legend: lower left
    marks:
      - {x: 3000, y: 0.04, label: '$t^{-1/3}$'}
      - {x: 4000, y: 0.003, label: '$t^{-1/2}$'}
      - {x: 1200, y: 0.00028, label: '$t^{-1}$'}
    curves:
      - {model: {rule: hebb}, line: solid}
      - {model: {rule: perceptron}, line: solid}
      - {model: {rule: adatron}, line: solid}
      - {model: {rule: optimal}, line: solid}
  - <<: *panel
    title: normalised perceptron
    model: {rule: perceptron, normalise: true}
    marks: [{x: 4000, y: 0.001, label: '$t^{-1}$'}]
    curves:
      - {label: '', sweep: {eta: [0.5, 0.05]}, guides: residual_error, line: solid}
      - label: '$\eta \propto 1/t$'
        line: solid
        model: {eta: {initial: {formula: sqrt(2*pi)}, timescale: 2, power: 1}}
  - <<: *panel
    title: AdaTron, weight noise
    model: {rule: adatron, teacher: {omega: {formula: cos(0.1*pi)}}}
    marks:
      - {x: 3000, y: 0.016, label: '$t^{-1/4}$'}
      - {x: 2000, y: 0.003, label: '$t^{-1/2}$'}
    curves:
      - {label: constant $\eta$, guides: residual_error, line: solid}
      - label: '$\eta \propto t^{-1/2}$'
        line: solid
        model: {eta: {initial: 1, timescale: 1, power: 0.5}}
      - label: '$\eta \propto 1/t$'
        model: {eta: {initial: 1, timescale: 10.6896, power: 1}}
