# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A network of two erf units learns one task, and from $t = 50$ another, each through output weights
  of its own. $E_\mathrm{g}^{(n)}$ is the generalisation error on task $n$, and $t$ the number of
  examples per input. (a) As it learns the second task, it forgets the first. (b) The rise of the
  first error in the time $\Delta t$ after the switch is largest at an intermediate similarity, or
  overlap, of the two teachers, as Lee, Goldt and Saxe (2021) found. (c) If the first task is
  replayed in a share $p$ of the examples, its error rises less and then falls again. Within the
  time shown, only $p = 0.3$ repairs it. (d) Replay delays the second task. Lines: theory. Markers:
  means over simulated runs, with standard errors.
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
time: {stop: 150, points: 601}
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
    show: {formula: 'E_task[1] - at(E_task[1], 50)', label: forgetting}
    ylabel: '$E_\mathrm{g}^{(1)}(50 + \Delta t) - E_\mathrm{g}^{(1)}(50)$'
    simulation: {N: 10000, runs: 8}
    curves:
      - {label: '$\Delta t = 5$', time: [55]}
      - {label: '$\Delta t = 10$', time: [60]}
      - {label: '$\Delta t = 20$', time: [70]}
  - &replay
    plot: curves
    title: 'replay: the first task'
    show: ['E_task[1]']
    marks: *switch
    curves:
      - {label: '$p = 0$'}
      - {label: '$p = 0.02$', model: {phases.task: [0.02, 0.98]}}
      - {label: '$p = 0.1$', model: {phases.task: [0.1, 0.9]}, simulation: {runs: 24}}
      - {label: '$p = 0.3$', model: {phases.task: [0.3, 0.7]}, simulation: {runs: 24}}
  - {<<: *replay, title: 'replay: the second task', show: ['E_task[2]']}
