# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The order $k$ of a Hermite target sets how long spherical descent searches for it, as Ben Arous,
  Gheissari and Jagannath (2021) showed. One unit $\mathrm{He}_k$ learns another under the square
  loss, from an overlap $R_0 = 3/\sqrt{N}$, which is of the order that chance gives. At $k = 3$ the
  rate must shrink as $1/\sqrt{N}$, or the noise of the steps outweighs the pull of the target. (a)
  The overlap. (b) The time at which the error $1 - R^k$ falls through 0.1 is of order 1, $\ln N$
  and $N$. Thin lines: these laws, for a small rate and a small $R_0$. (c) The second, on a linear
  scale. Lines: theory. Markers: means over simulated runs, with standard errors. At $k = 3$ the
  noise of the steps stays comparable to the pull at every $N$, so the escape time varies from run
  to run. Their mean rises more gently than the line in (a), and tests it only to some 25% there.
  The rates, the start and the level are our choice.
network: committee
model: {K: 1, M: 1, normalise: true, Q0: 1, R0: {formula: 3/sqrt(N)}}
simulation: {N: 400, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    title: '$N = 400$'
    time: {start: 0.1, stop: 5000, spacing: log, points: 301, markers: 28}
    show: ['R[1,1]']
    xscale: log
    ylabel: overlap $R$
    curves:
      - label: '$k = 1$'
        line: solid
        model: &first {activation: {hermite: [0, 1]}, eta: 0.2}
        time: {stop: 50, markers: 12}
      - label: '$k = 2$'
        line: solid
        model: &second {activation: {hermite: [0, 0, 1]}, eta: 0.02}
        time: {stop: 500, markers: 20}
      - label: '$k = 3$'
        line: solid
        model: &third {activation: {hermite: [0, 0, 0, 1]}, eta: {formula: 0.03/sqrt(N)}}
  - &escape
    plot: scan
    title: escape time
    analysis: {name: plateau_length, level: &level 0.1}
    simulation: {level: *level, seed: {formula: N}}
    vary: {N: {start: 50, stop: 800, spacing: log, points: 9, markers: 5}}
    show: [plateau_length]
    xscale: log
    yscale: log
    ylabel: '$t$ at $E_\mathrm{g} = 0.1$'
    curves:
      - label: '$k = 1$'
        line: solid
        model: *first
        time: [30]
        guides: {formula: log(19)/(2*eta), label: '$\ln 19/(2\eta)$'}
      - &logarithmic
        label: '$k = 2$'
        line: solid
        model: *second
        time: [200]
        guides: {formula: log(N)/(4*eta), label: '$\ln N/(4\eta)$'}
      - label: '$k = 3$'
        line: solid
        model: *third
        time: {stop: {formula: 10*N}}
        guides: {formula: 1/(3*eta*R0), label: '$1/(3\eta R_0) \propto N$'}
  - {<<: *escape, title: 'the logarithm at $k = 2$', yscale: linear, curves: [*logarithmic]}
