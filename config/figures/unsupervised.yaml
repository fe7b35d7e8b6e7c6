# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Learning without labels; $t$ is the number of examples per input. (a) Oja's rule, as descent on
  $-x^2/2$ for the field $x$ of a unit vector, finds the direction in which the inputs' variance is
  $1 + \omega$ and not 1. $R$ is its overlap with that direction. The grey lines are the limits
  $R^2 = (\omega - \eta/2)/(\omega + \omega\eta/2)$, which fall with the learning rate
  $\eta$. (b) Competitive learning moves the nearer of two prototypes towards each input, which
  comes from one of two clusters with orthogonal means. The overlaps $R_{in}$ of prototype $i$ with
  the direction of cluster $n$ first rise together, as both move to the centre, and then part. Lines: theory. Markers: means over simulated runs, with standard errors.
network: learner
simulation: {N: 20000, runs: 8, seed: 0}
panels:
  - plot: curves
    title: "Oja's rule"
    model: {loss: {formula: -x1^2/2}, normalise: true, Q0: 1, R0: 0.2, spikes: 1, M: 1}
    time: {stop: 30}
    show: {formula: 'R[1,1]^2', label: $R^2$}
    sweep: {eta: [0.2, 0.6, 1.2]}
    guides: {formula: (spikes - eta/2)/(spikes + spikes*eta/2)}
  - plot: curves
    title: competitive learning
    model:
      loss: {formula: 'min(Q[1,1]/2 - x1, Q[2,2]/2 - x2)'}
      eta: 0.3
      Q0: 1
      R0: [[0.05, 0], [0, 0.05]]
      mixture: {means: [[1.3, 0], [0, 1.3]]}
    time: {stop: 80}
    show: ['R[1,1]', 'R[1,2]']
