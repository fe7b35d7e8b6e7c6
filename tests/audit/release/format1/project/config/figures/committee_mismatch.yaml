# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Students of the wrong size. Top: three units learn two. The spare one shrinks to nothing, and the
  error falls exponentially. Bottom: two units learn three. Each takes one teacher and they share
  the third, so the error levels off; this state is very weakly unstable. Lines: theory. Markers:
  means over simulated runs, with standard errors. The heat maps show the theory's overlaps at the
  last time. The rates and the starts are our choice.
network: committee
simulation: {N: 10000, runs: 8, seed: 0}
panels:
  - plot: curves
    title: '$K = 3$, $M = 2$, $\eta = 1$'
    model: &spare
      eta: 1
      R0: [[0.2, 0], [0, 0.2], [0.05, 0]]
      Q0: [[0.5, 0, 0], [0, 0.4, 0], [0, 0, 0.3]]
    time: &early {stop: 400, points: 401}
    yscale: log
  - &overlaps_with_teacher
    plot: matrix
    model: *spare
    time: *early
    simulation: null
    show: [R]
    xlabel: teacher unit
    ylabel: student unit
  - &overlaps_of_students
    <<: *overlaps_with_teacher
    show: [Q]
    xlabel: student unit
  - plot: curves
    title: '$K = 2$, $M = 3$, $\eta = 0.5$'
    model: &short
      eta: 0.5
      R0: [[0.1, 0, 0.03], [0, 0.1, 0.03]]
      Q0: 0.5
    time: &late {stop: 600, points: 601}
    ylim: [0, 0.06]
  - {<<: *overlaps_with_teacher, model: *short, time: *late}
  - {<<: *overlaps_of_students, model: *short, time: *late}
