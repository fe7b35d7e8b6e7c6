# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron learns from inputs in two clusters, at $\pm m$ along an axis whose overlap with the
  teacher is $\chi$. $E_\mathrm{g}$ is the generalisation error, and $t$ the number of examples per
  input, which the lectures call $\alpha$. The Hebb rule is drawn towards that axis and keeps an
  error. The two rules that learn from mistakes keep the power laws that they have without clusters,
  whose slopes are drawn in grey. Lines: theory. Markers: means over simulated runs, with standard
  errors. The settings are our choice.
network: perceptron
model:
  eta: 1
  Q0: 1
  R0: 0
  clusters: {separation: 3, alignment: 0.2}
time: {start: 0.1, stop: 1e4, spacing: log}
simulation: {N: 500, runs: 16, seed: 0}
panels:
  - plot: curves
    xscale: log
    yscale: log
    curves:
      - model: {rule: hebb}
      - {model: {rule: perceptron}, guides: {formula: t^(-1/3), label: '$t^{-1/3}$'}}
      - {model: {rule: adatron}, guides: {formula: 1/t, label: '$t^{-1}$'}}
