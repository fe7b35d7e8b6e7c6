# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The order parameters of a perceptron with $N$ inputs are self-averaging. (a) After Hebbian
  learning of $N$ examples from zero weights, the mean of its squared length $Q$ approaches its
  limit linearly in $1/N$. (b) The spread of $Q$ between runs vanishes as $N^{-1/2}$. (c) The
  generalisation error under the perceptron rule, against the number $t$ of examples per input:
  single runs, and the predicted mean with a band of one standard deviation. In (a) and (b), the
  shading is the expansion's estimate of its own error. Lines: theory. Markers: simulation, with
  standard errors. The sizes and the Gaussian inputs are our choice, and we take more runs than the
  lectures' 50, to resolve the slope in (a).
network: perceptron
model: {rule: hebb, eta: 1, Q0: 0}
time: {stop: 1}
theory: {N: {formula: N}}
simulation: {runs: 10000, seed: {formula: N}}  # a separate seed for each point
panels:
  - plot: scan
    show: [Q]
    vary: &sizes {N: {start: 16, stop: 1024, spacing: log, points: 13, markers: 7}}
    power: -1
    spread: false
    xlim: [0, 0.065]
    ylabel: mean of $Q$
    curves:
      - &expansion {label: to order $1/N$}
      - &exact {label: exact, analysis: finite_size, simulation: null, line: dotted}
      - {label: '$N \to \infty$', theory: {N: null}, simulation: null}
  - plot: scan
    show: [Q_std]
    vary: *sizes
    power: -0.5
    xlim: [0, 0.27]
    ylim: [0, null]
    ylabel: standard deviation of $Q$
    curves: [*expansion, *exact]
  - plot: curves
    title: '$N = 100$'
    model: {rule: perceptron, Q0: 1}
    time: {stop: 10, points: 41, markers: 41}
    simulation: {N: 100, runs: 8}
    summary: runs
