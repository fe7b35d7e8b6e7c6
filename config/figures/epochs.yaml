# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Two erf units learn two others from a fixed set of $2N$ examples, without noise. $t$ is the number
  of examples drawn per input, so an epoch lasts 2. The examples come at random with replacement, in
  epochs with a new order each (shuffle) or the same order (cycle), or all at once in each update
  (full batches). Epochs lower both (a) the generalisation error and (b) the training error faster
  than random draws do, and their order hardly matters. At this rate $\eta$, full batches do nearly
  as well. (c, d) At a higher rate they become unstable. Lines: mean-field theory. Markers: means
  over simulated runs, with standard errors.
network: committee
model: {K: 2, M: 2, alpha: 2, Q0: 0.5, perturbation: 0.2}
time: {stop: 12, markers: 7}
simulation: {N: 1000, runs: 32, seed: 0, inputs: gaussian}
legend: shared
panels:
  - &slow
    plot: curves
    title: '$\eta = 0.35$'
    model: {eta: 0.35}
    yscale: log
    curves:
      - {label: random}
      - {label: shuffle, model: {order: shuffle}}
      - {label: cycle, model: {order: cycle}}
      - {label: full batches, model: {batch: full}, time: {points: 7}}
  - {<<: *slow, show: [E_tr]}
  - &fast {<<: *slow, title: '$\eta = 0.6$', model: {eta: 0.6}}
  - {<<: *fast, show: [E_tr]}
