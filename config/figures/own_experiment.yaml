# yaml-language-server: $schema=../figure.schema.json
caption: >-
  An example of a simulator from the user's own file. Gradient descent trains two erf units on noisy
  labels. $E_\mathrm{g}$ is the generalisation error, and $t$ the number of training steps per
  input. A running mean of the weights lags behind them at first, and then has a lower error, the
  more so the longer its window of time. Line: theory. Markers: means over simulated runs, with
  standard errors.
network: committee
model: {K: 2, M: 2, eta: 1, perturbation: 0.2, label_noise: 0.2}
time: {stop: 150}
simulation: {N: 500, runs: 8}
panels:
  - plot: curves
    yscale: log
    curves:
      - {label: last weights, simulation: {N: 5000, runs: 32}}
      - label: mean weights
        theory: null
        experiment:
          file: config/examples/averaging.py
          function: train
          parameters:
            N: {formula: N}
            K: {formula: K}
            eta: {formula: eta}
            perturbation: {formula: perturbation}
            label_noise: {formula: label_noise}
        sweep: {experiment.parameters.window: [3, 12]}
