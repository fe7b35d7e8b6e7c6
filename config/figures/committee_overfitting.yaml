# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two erf units learn two others from a fixed set of $\alpha N$ examples, whose labels have noise of
  standard deviation 0.5, in batches of $N/4$. $t$ is the number of examples drawn per input. (a)
  The generalisation error $E_\mathrm{g}$ falls, and then rises as the student fits the noise. (b)
  The training error $E_\mathrm{tr}$ falls below that of the teacher itself, in grey. (c) Both
  errors at the last time. (d) The lowest $E_\mathrm{g}$, which early stopping would give. Lines:
  mean-field theory. Markers: means over simulated runs, with standard errors.
network: committee
model: {K: 2, M: 2, eta: 0.5, Q0: 0.1, perturbation: 0.1, label_noise: 0.5, batch: {fraction: 0.25}}
time: {stop: 40}
simulation: {N: 2000, runs: 16, seed: 0}
panels:
  - &errors
    plot: curves
    sweep: {alpha: [1, 2, 4]}
    ylim: [0, null]
  - {<<: *errors, show: [E_tr], marks: {y: 0.125}}
  - plot: scan
    title: '$t = 40$'
    vary: {alpha: [0.5, 1, 1.5, 2, 3, 4]}
    show: [E_g, E_tr]
    ylim: [0, null]
  - plot: scan
    title: early stopping
    vary: {alpha: [0.5, 1, 1.5, 2, 3]}
    analysis: early_stopping
    time: {start: 1, stop: 40, spacing: log, markers: 30}
    show: [E_g_min]
    ylim: [0, null]
