# yaml-language-server: $schema=../figure.schema.json
caption: A perceptron learns from noisy labels.
parameters: {noise: 0.1}
model: {rule: hebb, teacher: {flip: {formula: noise}}}
time: {stop: 20}
simulation: {N: 500, runs: 8}
numbers:
  final: {curve: Hebb, at: 20}
  simulated: {curve: Hebb, at: 20, source: simulation}
panels:
  - plot: curves
    show: [E_g]
    curves:
      - {label: Hebb}
