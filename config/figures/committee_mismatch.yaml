# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A student with $K$ erf units learns from a teacher with $M \neq K$. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of examples per input, which the lectures call $\alpha$.
  Top: with one unit too many, (a) the error still falls exponentially, because (b) the squared
  length $Q_{33}$ of the spare unit shrinks to zero. (c) The final overlaps $R_{in}$ of student unit
  $i$ with teacher unit $n$, from the theory. Bottom: with one unit too few, (d) the error levels
  off, because (e, f) each student unit takes one teacher unit, and they share the third. Lines:
  theory. Markers: means over simulated runs, with standard errors. The settings are our choice.
network: committee
simulation: {N: 10000, runs: 8, seed: 0}
panels:
  - plot: curves
    title: '$K = 3$, $M = 2$'
    model: &spare
      eta: 1
      R0: [[0.2, 0], [0, 0.2], [0.05, 0]]
      Q0: [[0.5, 0, 0], [0, 0.4, 0], [0, 0, 0.3]]
    time: &early {stop: 400, points: 401}
    yscale: log
  - plot: curves
    title: squared lengths
    model: *spare
    time: *early
    show: ['Q[1,1]', 'Q[2,2]', 'Q[3,3]']
    ylabel: '$Q_{ii}$'
  - &overlaps
    plot: matrix
    model: *spare
    time: *early
    simulation: null
    xlabel: teacher unit
    ylabel: student unit
  - plot: curves
    title: '$K = 2$, $M = 3$'
    model: &short
      eta: 0.5
      R0: [[0.1, 0, 0.03], [0, 0.1, 0.03]]
      Q0: 0.5
    time: &late {stop: 600, points: 601}
    ylim: [0, 0.06]
  - plot: curves
    title: the first unit's overlaps
    model: *short
    time: *late
    show: ['R[1,1]', 'R[1,2]', 'R[1,3]']
    ylabel: '$R_{1n}$'
  - {<<: *overlaps, model: *short, time: *late}
