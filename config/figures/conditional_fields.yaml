# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The density of the student's field $x$ among the training examples with the teacher's field $y$
  and the label $T$, in Hebbian learning with output noise $\lambda$. It is that of $Ry + \Delta_1 +
  T\Delta_2$, with the Gaussian crosstalk $\Delta_1$ of all other examples and the example's own
  visits $\Delta_2$. (a) Those visits pull an example with a wrong label, $yT < 0$, against the
  teacher's signal. (b) Decay forgets the early ones. (c) In a small set and at a short time the
  crosstalk is weak, and the peaks of 0, 1, 2, ... visits show their Poisson law. Lines: theory.
  Histograms: simulation, in a bin of $y$ that is 0.2 wide, and 1 in (c).
network: perceptron
model: {rule: hebb, alpha: 2, eta: 1, Q0: 1, R0: 0, teacher: {flip: 0.2}}
time: [4]
simulation: {N: 10000, runs: 64, seed: 0}
legend: shared
panels:
  - &panel
    plot: fields
    title: no decay
    range: [-18, 18]
    bins: 30
    curves:
      - {given: {y: -1.5, T: -1}}
      - given: {y: 1.5, T: -1}
        label: '$y = 1.5$, $T = -1$'
        simulation: {runs: 256}  # wrong labels are rare
      - {given: {y: 1.5, T: 1}}
  - <<: *panel
    title: '$\gamma = 0.5$'
    model: {gamma: 0.5}
    range: [-8, 8]
  - plot: fields
    title: '$\alpha = 0.02$'
    model: {alpha: 0.02, Q0: 0}
    time: [0.02]
    simulation: {N: 50000, runs: 256}
    range: [-1, 4.5]
    bins: 55
    curves:
      - {given: {y: 1.5, T: 1, width: 1}}
