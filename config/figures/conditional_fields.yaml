# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Hebbian learning from $\alpha N$ stored examples, a fifth of which have the wrong label. The
  density of the student's weighted input $x$, among the examples on which the teacher's is $y$ and
  the label is $T$, after $tN$ steps. (a) The teacher's signal alone would centre it on $Ry$ (grey),
  where $R$ is the overlap of student and teacher. Each visit to the example itself shifts it
  towards the sign of its label, and so against that signal if the label is wrong. (b) In a small
  set, at $y = 1.5$ and $T = 1$, separate peaks show the examples that were visited 0, 1, 2, ...
  times. (c) A weight decay $\gamma$ shrinks the effect of earlier visits: the peak at 0 stays, and
  the others spread towards it. Lines: theory. Histograms: simulation, in a bin of $y$ that is 0.2
  wide in (a), and 1 otherwise.
network: perceptron
model: {rule: hebb, alpha: 2, eta: 1, Q0: 1, R0: 0, teacher: {flip: 0.2}}
time: [4]
simulation: {N: 10000, runs: 64, seed: 0}
legend: shared
panels:
  - plot: fields
    title: '$\alpha = 2$'
    range: [-18, 18]
    bins: 30
    ylim: [0, 0.17]
    marks:  # R = sqrt(2/pi) (1 - 2 lambda) eta t
      - {x: {formula: -1.5*sqrt(2/pi)*0.6*4}, label: '$-1.5R$'}
      - {x: {formula: 1.5*sqrt(2/pi)*0.6*4}, label: '$1.5R$'}
    curves:
      - {given: {y: -1.5, T: -1}}
      - given: {y: 1.5, T: -1}
        label: '$y = 1.5$, $T = -1$'
        simulation: {runs: 256}  # wrong labels are rare
      - {given: {y: 1.5, T: 1}}
  - &visits
    plot: fields
    title: '$\alpha = 0.02$'
    model: {alpha: 0.02, Q0: 0}
    time: [0.02]
    simulation: {N: 50000, runs: 256}
    range: [-1, 4.5]
    bins: 55
    ylim: [0, 1.5]
    curves:
      - {given: {y: 1.5, T: 1, width: 1}}
  - <<: *visits
    title: '$\alpha = 0.02$, $\gamma = 50$'
    model: {alpha: 0.02, Q0: 0, gamma: 50}
