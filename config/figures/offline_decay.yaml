# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Weight decay $\gamma$ in Hebbian learning at the rate $\eta$ from $\alpha N$ stored examples, a
  fifth of which have the wrong label. $E_\mathrm{g}$ is the generalisation error, and $t$ the
  number of training steps per input. In (a) and (b), $\gamma = c\eta/\alpha$, as in off-line
  learning. (a) The final error is least as $\eta \to 0$. (b) For large sets it falls as
  $\alpha^{-1/2}$, for either $c$. (c) A constant decay forgets the early examples, and leaves a
  higher error; one that falls in time ends as well as none. (d) At a finite time some decay helps,
  because it forgets the random start. The best is $\gamma = 1.5$ at $t = 1$, 0.19 at $t = 4$, and
  0.04 at $t = 10$; at the two later times the gain is almost too small to see. Lines: theory.
  Markers: means over simulated runs, with standard errors.
network: perceptron
parameters: {c: 1}  # gamma' of Rae, Sollich and Coolen
model: {rule: hebb, alpha: 1, eta: 1, gamma: {formula: eta*c/alpha}, teacher: {flip: 0.2}}
simulation: {N: 1000, runs: 32, seed: 0}
time: {stop: {formula: 12/gamma}}
panels:
  - plot: scan
    title: '$\alpha = 1$'
    vary: {eta: {start: 0.125, stop: 4, spacing: log, points: 41, markers: 6}}
    xscale: log
    ylabel: 'final $E_\mathrm{g}$'
    curves: &decays
      - {label: '$c = 0.5$', parameters: {c: 0.5}}
      - {label: '$c = 2$', parameters: {c: 2}}
  - plot: scan
    title: '$\eta = 1$'
    vary: {alpha: {start: 0.25, stop: 512, spacing: log, points: 45, markers: 6}}
    simulation: {N: 500, runs: 8}
    xscale: log
    yscale: log
    ylabel: 'final $E_\mathrm{g}$'
    guides: {formula: alpha^-0.5, label: '$\alpha^{-1/2}$'}
    curves: *decays
  - plot: curves
    title: '$\alpha = 4$, $\eta = 1$'
    model: {alpha: 4}
    time: {start: 0.2, stop: 200, spacing: log}
    xscale: log
    curves:
      - {label: '$\gamma = 0$', model: {gamma: 0}}
      - {label: '$\gamma = 1$', model: {gamma: 1}}
      - {label: '$\gamma = 1/(1 + t)$', model: {gamma: {initial: 1}}}
  - plot: scan
    title: the best decay at a finite time
    model: {alpha: 0.5}
    simulation: {N: 4000, runs: 64}
    vary: {gamma: {start: 0.005, stop: 10, spacing: log, points: 61, markers: 8}}
    xscale: log
    curves:
      - {label: '$t = 1$', time: [1]}
      - {label: '$t = 4$', time: [4]}
      - {label: '$t = 10$', time: [10]}
