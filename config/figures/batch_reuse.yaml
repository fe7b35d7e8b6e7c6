# yaml-language-server: $schema=../figure.schema.json
caption: >-
  An erf unit learns the target $-2 He_3(y)/\sqrt{6}$, where $y$ is the input's component along the
  teacher, and $He_3$ is the third Hermite polynomial. Each update takes $3N$ examples, and $t$ is
  the number of examples drawn per input. (a) With fresh batches, the student's overlap $R$ with the
  teacher stays at 0. If one batch is reused, it grows from the second update on; compare Dandi,
  Troiani, Arnaboldi, Pesce, Zdeborová and Krzakala (2024). (b) The overlap after 20 updates on one
  batch of $\alpha N$ examples, at the same rate on the mean loss. Lines: theory. Markers: means
  over simulated runs, with standard errors.
network: committee
model: {K: 1, M: 1, teacher_activation: {hermite: [0, 0, 0, 1]}, v: -2, Q0: 1, eta: 0.1}
simulation: {N: 20000, runs: 16, seed: 0}
panels:
  - plot: curves
    time: {stop: 60, points: 21, markers: 21}
    show: ['R[1,1]']
    ylabel: overlap $R$
    curves:
      - {label: one batch, model: {alpha: 3, batch: full}}
      - {label: fresh batches, model: {batch: {fraction: 3}}}
  - plot: scan
    model: {batch: full, eta: {formula: 0.3/alpha}}
    time: {stop: {formula: 20*alpha}}
    vary: {alpha: [1, 2, 3, 4, 6, 8]}
    show: ['R[1,1]']
    ylabel: overlap $R$
