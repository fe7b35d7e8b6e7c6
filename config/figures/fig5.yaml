# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Randomly flipped labels (output noise) and noise in the teacher's weights, of the same effective
  level 0.2, give the same generalisation error $E_\mathrm{g}$ in Hebbian learning from stored
  examples, and almost the same training error $E_\mathrm{tr}$. $t$ is the number of training steps
  per input. The lines, from the theory, lie on top of each other. Markers: means over simulated
  runs, with standard errors. After figure 5 of Rae, Sollich and Coolen.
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
