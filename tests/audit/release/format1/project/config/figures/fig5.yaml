# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Output noise and weight noise of the same effective level give the same generalisation error
  (diamonds), and almost the same training error (circles). Lines: theory. Markers: means over
  simulated runs, with standard errors. After figure 5 of Rae, Sollich and Coolen.
network: perceptron
model: {rule: hebb, alpha: 0.5, eta: 1, gamma: 0.5, Q0: 1, R0: 0}
time: {stop: 10}
simulation: {N: 10000, runs: 16, seed: 0}
panels:
  - plot: curves
    show: [E_g, E_tr]
    ylim: [0, 0.52]
    curves:  # both have lambda_eff = 0.2
      - {label: weight noise, line: solid, model: {teacher: {sigma: 1.3333333333333333}}}
      - {label: output noise, line: dashed, model: {teacher: {flip: 0.2}}}
