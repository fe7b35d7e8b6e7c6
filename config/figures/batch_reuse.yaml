# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two ReLU units learn the target $y_1 + He_3(y_2)/\sqrt{6}$, where $y_n$ is the input's component
  along the teacher's direction $n$, and $He_3$ is the third Hermite polynomial. Each update takes
  $3N$ examples, and $t$ is the number of examples drawn per input. (a) The first unit finds the
  first direction, whether the batches are fresh or always the same. (b) It finds the second only if
  the batch is reused, as Dandi, Troiani, Arnaboldi, Pesce, Zdeborová and Krzakala (2024) showed.
  Lines: theory. Markers: means over simulated runs, with standard errors.
network: committee
model:
  K: 2
  M: 2
  activation: relu
  w0: [0.707, -0.707]
  Q0: 1
  eta: 0.2
  target: {formula: y1 + (y2^3 - 3*y2)/sqrt(6)}
time: {stop: 30, points: 11, markers: 11}
simulation: {N: 20000, runs: 16, seed: 0}
legend: shared
panels:
  - &overlap
    plot: curves
    show: ['R[1,1]']
    curves:
      - {label: fresh batches, model: {batch: {fraction: 3}}}
      - {label: one batch, model: {alpha: 3, batch: full}}
  - {<<: *overlap, show: ['R[1,2]']}
