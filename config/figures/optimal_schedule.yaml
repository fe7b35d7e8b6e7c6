# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Three choices of the learning rate $\eta$ for a network of two erf units: the best constant, the
  one that lowers the error fastest at each moment (locally optimal), and the schedule that makes
  the error least at $t = 80$ (globally optimal), in 40 constant pieces. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of training steps per input. (a, b) Without noise that
  schedule, after a lower start, stays near the best constant and drops at the very end, while the
  local choice stalls on the plateau. (c, d) With noise of standard deviation 0.3 in the labels the
  best constant stays on the plateau too; the global schedule escapes, and then lowers the rate. The
  problem is that of Saad and Rattray (1997). Lines: theory. Markers: means over simulated runs,
  with standard errors.
network: committee
model: {K: 2, M: 2, Q0: 0.5, perturbation: 0.1}
time: {stop: 80, points: 481}
simulation: {N: 10000, runs: 12, seed: 0}
panels:
  - plot: curves
    title: without noise
    yscale: log
    curves: &simulated
      - &constant {label: best constant, model: {eta: {best_at: 80, pieces: 1}}}
      - {label: locally optimal rate, model: {eta: local}, simulation: {N: 1000}}
      - &global {label: globally optimal, model: {eta: {best_at: 80}}}
  - &rates
    plot: curves
    title: the rates without noise
    show: [eta]
    simulation: null
    curves: [*constant, {label: locally optimal rate, model: {eta: local}}, *global]
  - {plot: curves, title: with label noise, model: &noise {label_noise: 0.3}, yscale: log, curves: *simulated}
  - {<<: *rates, title: the rates with noise, model: *noise}
