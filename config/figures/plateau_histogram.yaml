# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The length of the plateau varies from run to run. A network of two erf units learns another, from
  random weights. The plateau ends after $t_\mathrm{p}$ examples per input, when the generalisation
  error first falls through 0.017, half its height. A larger number $N$ of inputs makes the initial
  overlaps with the teacher smaller, and shifts the distribution to later times, with much the same
  width and long tail. Histograms: 400 simulated runs each.
network: committee
model: {K: 2, M: 2, eta: 1.5, Q0: 0.5, start: random}
time: [200]
theory: null
simulation: {runs: 400, seed: {formula: N}}
panels:
  - plot: histogram
    show: {formula: 'passage(E_g, 0.017)', label: '$t_\mathrm{p}$'}
    sweep: {N: [200, 2000]}
    bins: 24
