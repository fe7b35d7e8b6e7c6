# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A network of $K$ ReLU units learns the exclusive or of four Gaussian clusters, at $\pm 2 B_1$ with
  the label $+1$ and at $\pm 2 B_2$ with $-1$, from random weights. Half of its fixed output weights
  are positive. $t$ is the number of examples per input. (a) The error rate of single runs with
  $K = 4$. A run succeeds if each cluster gets a unit of its own, and otherwise misclassifies most
  of a cluster. (b) The overlaps $R_{i1}$ of the four units with $B_1$ in the run with
  seed 2. (c) More units make success likelier, as Refinetti, Goldt, Krzakala and Zdeborová (2021)
  found. Lines: theory, from the initial overlaps of the same run. The noise of single steps shifts
  a run from its line, and can change its outcome. Markers: simulations; in (c) the
  share of runs that end with an error rate below 5%, with standard errors. The grey line is the
  chance that the signs of the initial overlaps already give each cluster a unit. Success is more
  frequent, since two units that start towards one cluster can still part.
network: committee
model:
  K: 4
  activation: relu
  loss: logistic
  w0: {formula: 4/K*(1 if 2*i <= K else -1)}
  start: random
  Q0: 1
  eta: 0.05
  gamma: 0.002
  mixture: {means: [[2, 0], [-2, 0], [0, 2], [0, -2]], labels: [1, 1, -1, -1], deviations: 0.5}
time: {stop: 400, points: 101}
simulation: {N: 1000, runs: 1, seed: 0}
theory: {from_run: 0, tolerance: 0.05}
panels:
  - plot: curves
    show: [E_class]
    curves:
      - {simulation: {seed: 0}}
      - {simulation: {seed: 1}}
      - {simulation: {seed: 2}}
      - {simulation: {seed: 3}}
  - plot: curves
    show: ['R[1,1]', 'R[2,1]', 'R[3,1]', 'R[4,1]']
    simulation: {seed: 2}
  - plot: scan
    vary: {K: [4, 6, 8, 10, 12]}
    time: [600]
    theory: null
    simulation: {N: 200, runs: 100, seed: {formula: K}}
    show: {formula: E_class < 0.05, label: chance of success}
    guides: {formula: (1 - 2^(1 - K/2))^2, label: random signs}
    ylim: [0.2, 1.02]
