# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron tracks a teacher whose direction drifts at the rate $\delta$. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of training steps per input. (a) At $\delta = 0.001$
  every learning rule levels off. (b) The error that remains. The Hebb rule must forget, and even at
  its best weight decay its error falls only as $\delta^{1/4}$. AdaTron and the optimal rule, which
  is told its true overlap with the teacher, reach $\delta^{1/3}$. Grey: the laws of Vicente,
  Kinouchi and Caticha (1998), for the Hebb rule and the optimal rule at small $\delta$. Lines:
  theory. Markers: means over simulated runs, with standard errors.
network: perceptron
model: {eta: 1, Q0: 1, R0: 0.2, drift: 0.001}
simulation: {N: 1000, runs: 16, seed: 0}
panels:
  - plot: curves
    time: {start: 0.1, stop: 1000, spacing: log, points: 401}
    xscale: log
    yscale: log
    curves:
      - {label: Hebb, model: &hebb {rule: hebb, gamma: {formula: sqrt(drift*(drift + 4/pi))}}}
      - {label: AdaTron, model: {rule: adatron}}
      - {label: optimal, model: {rule: optimal}}
  - plot: scan
    analysis: residual_error
    time: {values: [{formula: 10 + 10/sqrt(drift)}]}
    vary: {drift: {start: 1e-4, stop: 1, spacing: log, points: 41, markers: 9}}
    xscale: log
    yscale: log
    ylabel: 'residual $E_\mathrm{g}$'
    curves:
      - label: Hebb
        model: *hebb
        guides: [{formula: (drift/pi^3)^(1/4), label: '$(\delta/\pi^3)^{1/4}$'}]
      - {label: AdaTron, model: {rule: adatron}}
      - label: optimal
        model: {rule: optimal}
        guides: [{formula: 0.447*drift^(1/3), label: '$0.447\,\delta^{1/3}$'}]
