# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Weight decay on the scale of off-line learning, $\gamma = \eta\gamma'/\alpha$, in Hebbian learning
  with output noise $\lambda$; the final error is read at $t = 12/\gamma$. (a) At fixed $\gamma'$ it
  is least as $\eta \to 0$. (b) As $\alpha$ grows, it vanishes whatever $\gamma'$ is. (c) A constant
  decay forgets the random start, but also the early examples. One that falls in time ends as well
  as none. Lines: theory. Markers: means over simulated runs, with standard errors.
network: perceptron
parameters: {decay: 1}  # gamma' of Rae, Sollich and Coolen
model: {rule: hebb, alpha: 1, eta: 1, gamma: {formula: eta*decay/alpha}, teacher: {flip: 0.2}}
simulation: {N: 1000, runs: 32, seed: 0}
time: {stop: {formula: 12/gamma}}
panels:
  - plot: scan
    title: '$\alpha = 1$'
    vary: {eta: {start: 0.125, stop: 4, spacing: log, points: 41, markers: 6}}
    xscale: log
    ylabel: 'final $E_\mathrm{g}$'
    curves: &decays
      - {label: '$\gamma$′ = 0.5', parameters: {decay: 0.5}}
      - {label: '$\gamma$′ = 2', parameters: {decay: 2}}
  - plot: scan
    title: '$\eta = 1$'
    vary: {alpha: {start: 0.25, stop: 512, spacing: log, points: 45, markers: 6}}
    simulation: {N: 500, runs: 8}
    xscale: log
    ylabel: 'final $E_\mathrm{g}$'
    curves: *decays
  - plot: curves
    title: '$\alpha = 4$, $\eta = 1$'
    model: {alpha: 4}
    time: {start: 0.2, stop: 200, spacing: log, markers: 13}
    xscale: log
    curves:
      - {label: '$\gamma = 0$', color: C2, model: {gamma: 0}}
      - {label: '$\gamma = 1$', color: C3, model: {gamma: 1}}
      - {label: '$\gamma = 1/(1 + t)$', color: C4, model: {gamma: {initial: 1}}}
