# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron's error falls as a power law at late times. $E_\mathrm{g}$ is the generalisation
  error, and $t$ the number of examples per input, which the lectures call $\alpha$. (a) Four
  learning rules. (b) The perceptron rule with weights of fixed length keeps an error proportional
  to a constant learning rate $\eta$; with $\eta = 2\sqrt{2\pi}/t$ the error falls as $1/t$. (c)
  AdaTron, when the teacher's weights are noisy: a constant rate leaves an error, and of the two
  falling rates only $\eta \propto 1/t$ gives the exponent $1/2$. Lines: theory. Markers: means over
  simulated runs, with standard errors. Grey: the predicted limits, and in (c) the predicted slopes.
  The settings are our choice.
network: perceptron
model: {eta: 1, Q0: 1, R0: 0.2}
time: {start: 1, stop: 1e4, spacing: log}
simulation: {N: 500, runs: 16, seed: 0}
height: 72
share: y
panels:
  - &panel
    plot: curves
    title: clean teacher
    xscale: log
    yscale: log
    ylim: [3e-5, 1.5]
    marks:
      - {x: 3200, y: 0.0032, label: '$0.40\,t^{-1/2}$'}
      - {x: 5000, y: 0.0008, label: '$1.5/t$'}
    curves:
      - {model: {rule: hebb}, guides: asymptote}
      - {model: {rule: perceptron}, guides: {name: asymptote, label: '$0.28\,t^{-1/3}$'}}
      - {model: {rule: adatron}, guides: asymptote}
      - {model: {rule: optimal}, guides: {name: asymptote, label: '$0.88/t$'}}
  - <<: *panel
    title: normalised perceptron
    marks: []
    model: {rule: perceptron, normalise: true}
    curves:
      - {label: '', sweep: {eta: [0.5, 0.05]}, guides: residual_error}
      - label: '$\eta \propto 1/t$'
        model: {eta: {initial: {formula: sqrt(2*pi)}, timescale: 2, power: 1}}
        guides: {name: asymptote, label: '$1.27/t$'}
  - <<: *panel
    title: AdaTron, weight noise
    marks: []
    model: {rule: adatron, teacher: {omega: {formula: cos(0.1*pi)}}}
    curves:
      - {label: '$\eta = 1$', guides: residual_error}
      - label: '$\eta \propto t^{-1/2}$'
        model: {eta: {initial: 1, timescale: 1, power: 0.5}}
        guides: {name: asymptote, label: '$t^{-1/4}$'}
      - label: '$\eta \propto 1/t$'
        model: {eta: {initial: 1, timescale: 10.6896, power: 1}}
        guides: {name: asymptote, label: '$t^{-1/2}$'}
