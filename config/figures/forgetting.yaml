# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A student learns one task, and from $t = 50$ another, each through output weights of its own.
  $E_\mathrm{g}^{(n)}$ is the error on task $n$. (a) As it learns the second, it forgets the first.
  (b) In the time $\Delta t$ after the switch, it forgets most at an intermediate similarity of the
  two teachers, as Lee, Goldt and Saxe (2021) found. (c) Replay of the first task, in a share $p$ of
  the examples, turns forgetting into a passing loss. (d) It costs the second task little. Lines:
  theory. Markers: means over simulated runs, with standard errors. Orthogonal teachers leave the
  student on a plateau after the switch, which each run leaves at its own time, so in (b) that
  marker at $\Delta t = 20$ is uncertain by a tenth. All settings are our choice.
network: committee
model:
  K: 2
  M: 1
  eta: 1
  eta_w: eta
  Q0: 0.5
  w0: [0.05, 0.02]
  tasks: {count: 2, similarity: 0.5, heads: separate}
  phases: [{from: 50, task: 2}]
time: {stop: 150, points: 601, markers: 21}
simulation: {N: 20000, runs: 12, seed: 0}
panels:
  - plot: curves
    title: a switch of task
    show: [E_task]
    ylabel: error on each task
    marks: &switch {x: 50}
  - plot: scan
    title: forgetting
    vary: {tasks.similarity: {start: 0, stop: 1, points: 41, markers: 11}}
    show: ['E_task[1]']
    simulation: {N: 10000, runs: 8}
    curves:
      - {label: '$\Delta t = 5$', color: C4, time: [55]}
      - {label: '$\Delta t = 10$', color: C6, time: [60]}
      - {label: '$\Delta t = 20$', color: C5, time: [70]}
  - &replay
    plot: curves
    title: 'replay: the first task'
    show: ['E_task[1]']
    marks: *switch
    curves:
      - {label: no replay}
      - {label: '$p = 0.02$', model: {phases.task: [0.02, 0.98]}}
      - {label: '$p = 0.1$', model: {phases.task: [0.1, 0.9]}, simulation: {runs: 24}}
      - {label: '$p = 0.3$', model: {phases.task: [0.3, 0.7]}, simulation: {runs: 24}}
  - {<<: *replay, title: 'replay: the second task', show: ['E_task[2]'], legend: false}
