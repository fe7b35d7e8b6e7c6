# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The squared length $Q$ of a perceptron with $N$ inputs, after Hebbian learning of $N$ examples
  from zero weights, is self-averaging. (a) Its mean approaches its limit linearly in $1/N$. (b) Its
  spread between runs vanishes as $N^{-1/2}$. Lines: exact results. Markers: simulation, with
  standard errors. The sizes and the Gaussian inputs are our choice, and we take more runs than the
  lectures' 50, to resolve the slope in (a).
network: perceptron
model: {rule: hebb, eta: 1, Q0: 0}
time: {values: [1]}
simulation: {runs: 10000, seed: {formula: N}}  # a separate seed for each point
analysis: finite_size
panels:
  - plot: scan
    show: [Q]
    vary: &sizes {N: {start: 8, stop: 1024, spacing: log, markers: 8}}
    power: -1
    xlim: [0, 0.13]
    ylabel: mean of $Q$
    curves:
      - {label: finite $N$}
      - {label: '$N \to \infty$', analysis: null, simulation: null}
  - plot: scan
    show: [Q_std]
    vary: *sizes
    power: -0.5
    xlim: [0, 0.4]
    ylim: [0, null]
    ylabel: standard deviation of $Q$
