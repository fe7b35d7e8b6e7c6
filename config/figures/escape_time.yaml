# yaml-language-server: $schema=../figure.schema.json
caption: >-
  One unit with $N$ inputs learns another, when the activation is the Hermite polynomial of order
  $k$, the information exponent. The weights keep their length, and their overlap $R$ with the
  teacher starts at $4/\sqrt{N}$. The rates are 0.05, 0.02 and $0.02/\sqrt{N}$ for $k = 1$, 2 and 3.
  The escape time is the number of examples per input after which the error $1 - R^k$ falls through
  0.5. (a) Its mean, and (b) its standard deviation between runs. Lines: the theory at finite $N$.
  Markers: simulation, with standard errors.
network: committee
model: {K: 1, M: 1, normalise: true, Q0: 1, R0: {formula: 4/sqrt(N)}}
analysis: {name: plateau_length, N: {formula: N}, level: &level 0.5}
simulation: {runs: 32, seed: {formula: N}, level: *level}
legend: shared
panels:
  - &mean
    plot: scan
    vary: {N: {start: 100, stop: 800, spacing: log, points: 4}}
    show: [plateau_length]
    xscale: log
    yscale: log
    ylabel: mean escape time
    curves:
      - {label: '$k = 1$', model: {activation: {hermite: [0, 1]}, eta: 0.05}, time: [30]}
      - {label: '$k = 2$', model: {activation: {hermite: [0, 0, 1]}, eta: 0.02}, time: [150]}
      - label: '$k = 3$'
        model: {activation: {hermite: [0, 0, 0, 1]}, eta: {formula: 0.02/sqrt(N)}}
        time: {stop: {formula: 8*N}}
  - {<<: *mean, show: [plateau_length_std], ylabel: its standard deviation}
