# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Natural gradient against plain gradient descent, for a network of two erf units. $E_\mathrm{g}$ is
  the generalisation error, and $t$ the number of training steps per input. (a) Natural gradient
  leaves the plateau sooner, and converges faster. Plain descent at the learning rate $\eta$ that
  lowers the error fastest at each moment does well at first, but (b) that rate then falls so far
  that it holds the student on the plateau. (c) A smaller initial overlap $X_R$ of each unit with
  its teacher costs natural gradient less time than plain descent. (d) With noise $\sigma$ in the
  labels, from a start near the teacher, natural gradient at the rate $1/(t + 5)$ approaches the
  Cramér–Rao bound $\sigma^2/t$. Plain descent at the rate $20/(t + 20)$ stays a factor above it.
  Lines: theory. Markers: means over simulated runs, with standard errors. In (a) each run leaves
  the plateau at its own time, so on the steep tail their mean lies above the line. In (d) $N$ is
  only 100, and early markers lie some 6% above their lines.
network: committee
model: {K: 2, M: 2, Q0: 0.5, perturbation: 0.05}
time: {stop: 100, points: 401}
simulation: {N: 8000, runs: 12, seed: 0}
panels:
  - plot: curves
    title: the plateau
    yscale: log
    curves:
      - {label: plain, model: &plain {eta: 1.5}}
      - {label: natural, model: &natural {eta: 0.15, natural: true}}
      - &local {label: locally optimal rate, model: {eta: local}, simulation: {N: 1000}}
  - plot: curves
    title: the locally optimal rate
    show: [eta]
    yscale: log
    curves: [*local]
  - plot: curves
    title: smaller perturbations
    simulation: null
    time: {stop: 250, points: 501}
    yscale: log
    ylim: [1e-4, 1]
    sweep: {perturbation: [1e-3, 1e-6]}
    curves:
      - {label: plain, model: *plain}
      - {label: natural, model: *natural}
  - plot: curves
    title: annealing under noise
    model: {Q0: 1, perturbation: 0.8, label_noise: 0.3}
    time: {start: 3, stop: 3000, spacing: log}
    simulation: {N: 100}
    xscale: log
    yscale: log
    curves:
      - {label: plain, model: {eta: {initial: 1, timescale: 20}}}
      - label: natural
        model: {eta: {initial: 0.2, timescale: 5}, natural: true}
        guides: [{name: cramer_rao, label: Cramér–Rao bound}]
