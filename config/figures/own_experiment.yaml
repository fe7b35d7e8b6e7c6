# yaml-language-server: $schema=../figure.schema.json
caption: >-
  An example of a simulator from the user's own file. Adam, at two of its rates, and plain gradient
  descent train the same network of two erf units on noisy labels. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of training steps per input. At its higher rate Adam's
  error falls faster at first, but stalls at a larger value. Line: theory. Markers: means over
  simulated runs, with standard errors.
network: committee
model: {K: 2, M: 2, eta: 1, perturbation: 0.2, label_noise: 0.1}
time: {stop: 100}
simulation: {N: 500, runs: 8}
panels:
  - plot: curves
    yscale: log
    curves:
      - {label: plain descent, simulation: {runs: 64}}
      - label: Adam
        theory: null
        experiment:
          file: config/examples/adam.py
          function: train
          parameters:
            N: {formula: N}
            K: {formula: K}
            perturbation: {formula: perturbation}
            label_noise: {formula: label_noise}
        sweep: {experiment.parameters.rate: [0.05, 0.5]}
