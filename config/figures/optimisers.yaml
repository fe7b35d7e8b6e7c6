# yaml-language-server: $schema=../figure.schema.json
caption: >-
  An erf unit learns another from labels with noise of standard deviation 0.1, on inputs whose
  covariance has 20 bands with the eigenvalues $\lambda_j \propto j^{-2}$. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of examples per input. (a) Four optimisers, each at the
  constant rate $\eta$ that is best for $t = 30$. Adam and sign descent take larger steps along the
  weak directions. (b) The error at that time against the rate. Lines: theory. Markers: means over
  simulated runs, with standard errors.
network: committee
model: {K: 1, M: 1, Q0: 0.1, label_noise: 0.1, spectrum: {power: 2, modes: 20}}
time: {start: 0.1, stop: 30, spacing: log}
simulation: {N: 2000, runs: 16, seed: 0}
legend: shared
panels:
  - plot: curves
    model: {eta: {best_at: 30, pieces: 1}}
    xscale: log
    yscale: log
    curves: &optimisers
      - {label: plain descent}
      - {label: momentum, model: {optimiser: {name: momentum, momentum_time: 1}}}
      - {label: Adam, model: {optimiser: {name: adam, momentum_time: 0.1}}}
      - {label: sign, model: {optimiser: sign}}
  - plot: scan
    time: [30]
    vary: {eta: {start: 0.02, stop: 2, spacing: log, points: 13, markers: 5}}
    simulation: {runs: 8}
    xscale: log
    yscale: log
    curves: *optimisers
