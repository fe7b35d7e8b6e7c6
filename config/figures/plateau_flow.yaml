# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The plateau is a saddle point. A network of two erf units learns another. $R_{11} = R_{22}$ is the
  overlap of a unit with its own teacher unit, and $R_{12} = R_{21}$ that with the other. (a) The
  flow of these two, when the students' parts orthogonal to the teachers have come to rest; near the
  origin they never do, so it is left blank. Students that start near the diagonal run along it to
  the saddle, and leave it slowly for one of the two perfect students. (b) The generalisation error
  $E_\mathrm{g}$ on the same trajectories, against the number $t$ of examples per input. The nearer
  one passes to the saddle, the longer its plateau. Lines: theory. Markers: means over simulated
  runs, with standard errors.
network: committee
model: {K: 2, M: 2, eta: 1, Q0: 0.2, perturbation: 0.02}
time: {stop: 150, points: 601}
simulation: {N: 20000, runs: 8, seed: 0}
legend: shared
panels:
  - plot: flow
    across: {'R[1,1]': [-0.1, 1.15]}
    up: {'R[1,2]': [-0.1, 1.15]}
    curves: &starts
      - {label: 'from $R_{11} = 0.02$'}
      - {label: 'from $R_{12} = 0.2$', model: {perturbation: 0, R0: [[0, 0.2], [0.2, 0]]}}
  - {plot: curves, yscale: log, ylim: [1e-5, 1], curves: *starts}
