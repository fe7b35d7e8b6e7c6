# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The length of the plateau varies from run to run. A network of two erf units learns another, from
  random weights. The plateau ends after $t_\mathrm{p}$ examples per input, when the generalisation
  error falls through 0.017, half its height. A larger number $N$ of inputs makes the initial
  overlaps with the teacher smaller, and shifts the distribution to later times, with much the same
  width and long tail. Histograms: 400 simulated runs each. Lines: the theory at finite $N$, from
  10,000 paths of its diffusion.
network: committee
model: {K: 2, M: 2, eta: 1.5, Q0: 0.5, start: random}
time: [200]
analysis: {name: plateau_length, N: {formula: N}, level: &level 0.017, paths: 10000}
simulation: {runs: 400, seed: {formula: N}, level: *level}
panels:
  - plot: histogram
    show: plateau_length
    xlabel: 'plateau length $t_\mathrm{p}$'
    sweep: {N: [200, 5000]}
    bins: 24
