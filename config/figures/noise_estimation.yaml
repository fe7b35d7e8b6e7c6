# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal perceptron rule estimates, as it learns, the fraction $\lambda$ of labels that are
  flipped. $E_\mathrm{g}$ is the generalisation error, and $t$ the number of examples per input,
  which the lectures call $\alpha$. Its estimate $\Lambda$ starts at 0.3. It is a running average,
  at the rate $\kappa$, of its own error $E_\mathrm{p}$ on the noisy labels, and follows that
  closely. As $E_\mathrm{g}$ falls, both approach $\lambda$ from above, and they track its jump at
  $t = 50$. Lines: theory. Markers: means over simulated runs, with standard errors. The settings,
  which are illegible in the lectures, are our choice.
network: perceptron
model:
  rule: {name: optimal, assumed_flip: 0.3, adaptation_rate: 0.5, overlap: known}
  eta: 1
  Q0: 0.04
  R0: 0.04
  teacher: {flip: {steps: [[0, 0.2], [50, 0.1]]}}
time: {stop: 100, points: 1001}
simulation: {N: 1000, runs: 32, seed: 0}
panels:
  - plot: curves
    show: [E_g, E_p, Lambda]
    ylim: [0, 0.5]
    guides: {formula: 0.2 if t < 50 else 0.1, label: '$\lambda$'}
