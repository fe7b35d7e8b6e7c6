# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning with weight decay can pass through a minimum of the generalisation error
  $E_\mathrm{g}$; $t$ is the number of training steps per input, and stars mark the predicted
  minima. (a) At a constant learning rate $\eta$ this happens only while a good start is being
  forgotten. (b) With $\eta = 10/(1 + t)^2$ the error rises again even from a random start, which is
  the overfitting that Rae, Sollich and Coolen expect from a changing rate. (c) It rises at the same
  time with correct labels and fresh examples, so its cause is not that noise is fitted: the rate
  falls so fast that the weights come to rest on fewer examples. Lines: theory. Markers: means over
  simulated runs, with standard errors.
network: perceptron
model: {rule: hebb, gamma: 0.5, Q0: 1, teacher: {flip: 0.2}}
simulation: {N: 4000, runs: 32, seed: 0}
legend: shared
guides: [{name: turning_point, label: predicted minimum}]
panels:
  - plot: curves
    title: constant rate, good start
    model: {alpha: 0.5, R0: 0.5}
    time: {stop: 6}
    sweep: {eta: [0.05, 0.1, 0.3]}
  - &falling
    plot: curves
    title: falling rate, random start
    model: {R0: 0, eta: {initial: 10, timescale: 1, power: 2}}
    time: {start: 0.3, stop: 300, spacing: log}
    simulation: {N: 2000, runs: 64}
    xscale: log
    curves: [{label: '$\alpha = 4$, noisy', model: {alpha: 4}}]
  - <<: *falling
    title: without noise or a stored set
    curves: [{label: 'fresh, clean', model: {alpha: inf, teacher: {}}}]
