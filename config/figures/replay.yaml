# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A network of two erf units has nearly learnt one task, and from $t = 0$ meets a second, whose
  teacher has the overlap 0.5 with the first. Each task has its own output weights.
  $E_\mathrm{g}^{(n)}$ is the generalisation error on task $n$, and $t$ the number of examples per
  input. (a) The share of examples that replay the first task: none, the best constant share, and
  the schedule in 20 pieces that makes the sum of both errors least at $t = 20$. (b) The error on
  the first task, and (c) that sum. Lines: theory. Markers: means over simulated runs, with standard
  errors.
network: committee
model:
  K: 2
  M: 1
  eta: 1
  eta_w: eta
  Q0: [[1, 0], [0, 0.1]]
  R0: [[0.98], [0]]
  w0: [1, 0.1]
  tasks: {count: 2, similarity: 0.5, heads: separate}
time: {stop: 20}
simulation: {N: 10000, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    show: ['task_probability[1]']
    ylabel: share of the first task
    simulation: null
    curves:
      - &constant
        label: best constant
        model: {task: {best_at: 20, pieces: 1, objective: &sum 'E_task[1] + E_task[2]'}}
      - &best {label: best schedule, model: {task: {best_at: 20, pieces: 20, objective: *sum}}}
  - &errors
    plot: curves
    show: ['E_task[1]']
    yscale: log
    curves: [*constant, *best, {label: no replay, model: {task: 2}}]
  - {<<: *errors, show: {formula: *sum, label: sum}, ylabel: '$E_\mathrm{g}^{(1)} + E_\mathrm{g}^{(2)}$'}
