# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The generalisation error $E_\mathrm{g}$ and the training error $E_\mathrm{tr}$ against the number
  $t$ of training steps per input, in Hebbian learning from $\alpha N$ stored examples, of which the
  fraction $\lambda$ has the wrong label. Top: two sizes of training set. Bottom: two noise levels.
  Left: from a random student. Right: from the teacher itself; the late errors are the same. Lines:
  theory. Markers: means over simulated runs, with standard errors. After figure 3 of Rae, Sollich
  and Coolen.
network: perceptron
model:
  rule: hebb
  alpha: 1
  eta: 1
  gamma: 0.5
  Q0: 1
  R0: 0
  teacher: {flip: 0.2}
time: {stop: 10, points: 401}
simulation: {N: 5000, runs: 16, seed: 0}
share: both
panels:
  - plot: curves
    title: 'random start, $\lambda = 0.2$'
    show: [E_g, E_tr]
    sweep: &sizes {alpha: [0.5, 4]}
    ylim: &errors [0, 0.52]
  - plot: curves
    title: 'aligned start, $\lambda = 0.2$'
    show: [E_g, E_tr]
    model: &aligned {R0: 1}
    sweep: *sizes
    ylim: *errors
  - plot: curves
    title: 'random start, $\alpha = 1$'
    show: [E_g, E_tr]
    sweep: &noises {teacher.flip: [0, 0.25]}
    ylim: *errors
  - plot: curves
    title: 'aligned start, $\alpha = 1$'
    show: [E_g, E_tr]
    model: *aligned
    sweep: *noises
    ylim: *errors
