# yaml-language-server: $schema=../figure.schema.json
caption: >-
  One unit with $N$ inputs learns another, when the activation is the Hermite polynomial of order
  $k$ and the weights keep their length. Its overlap $R$ with the teacher starts at $3/\sqrt{N}$,
  the order that chance gives; $t$ is the number of examples per input. (a) The higher $k$, the
  smaller the learning rate must be, and the longer the overlap stays small, as Ben Arous, Gheissari
  and Jagannath (2021) showed. (b) The time at which the error $E_\mathrm{g} = 1 - R^k$ falls
  through 0.1 hardly grows with $N$ at $k = 1$, and nearly in proportion to it at $k = 3$, where the
  rate $\eta$ must shrink as $1/\sqrt{N}$. (c) At $k = 2$ it is linear in $\ln N$; the grey slope is
  the limit for a small rate. Lines: theory. Markers: means over simulated runs, with standard
  errors. At $k = 3$ the escape time varies from run to run, so the markers in (a) test that line
  only to some 25%.
network: committee
model: {K: 1, M: 1, normalise: true, Q0: 1, R0: {formula: 3/sqrt(N)}}
simulation: {N: 400, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    title: '$N = 400$'
    time: {start: 0.1, stop: 5000, spacing: log, points: 301}
    show: ['R[1,1]']
    xscale: log
    ylabel: overlap $R$
    curves:
      - label: '$k = 1$'
        model: &first {activation: {hermite: [0, 1]}, eta: 0.2}
        time: {stop: 50}
      - label: '$k = 2$'
        model: &second {activation: {hermite: [0, 0, 1]}, eta: 0.02}
        time: {stop: 500}
      - label: '$k = 3$'
        model: &third {activation: {hermite: [0, 0, 0, 1]}, eta: {formula: 0.03/sqrt(N)}}
  - &escape
    plot: scan
    title: escape time
    simulation: {seed: {formula: N}}
    vary: {N: {start: 50, stop: 800, spacing: log, points: 9, markers: 5}}
    show: {formula: 'passage(E_g, 0.1)', label: escape time}
    xscale: log
    yscale: log
    ylabel: '$t$ at $E_\mathrm{g} = 0.1$'
    curves:
      - label: '$k = 1$'
        model: *first
        time: [30]
      - label: '$k = 2$'
        model: *second
        time: [200]
      - label: '$k = 3$'
        model: *third
        time: {stop: {formula: 10*N}}
        guides: {formula: N, label: '$\propto N$'}
  - <<: *escape
    title: 'the logarithm at $k = 2$'
    yscale: linear
    curves:
      - label: '$k = 2$'
        model: *second
        time: [200]
        guides: {formula: log(N)/(4*eta), label: 'slope $1/(4\eta)$'}
