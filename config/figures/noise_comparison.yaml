# yaml-language-server: $schema=../figure.schema.json
caption: >-
  A perceptron learns from labels that are flipped at random (output noise), or that come from a
  teacher with noisy weights. Each noise alone spoils a tenth of the labels. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of examples per input, which the lectures call $\alpha$.
  (a) The Hebb rule keeps the law $t^{-1/2}$, and suffers more from output noise. (b) The optimal
  rule keeps $1/t$ under output noise, but slows to $t^{-1/2}$ under weight noise, and under both
  together. (c) Its error $E_\mathrm{p}$ on the noisy labels is linear in $E_\mathrm{g}$ under
  output noise, but flattens under weight noise, where it then reveals little of further learning.
  (d) Noise in the inputs of either network acts as weight noise does. Lines: theory. Markers: means
  over simulated runs, with standard errors. The start from zero weights is our choice.
network: perceptron
model: {eta: 1, Q0: 0}
time: {start: 1, stop: 1000, spacing: log}
simulation: {N: 20000, runs: 8, seed: 0}
panels:
  - &panel
    plot: curves
    title: Hebb rule
    model: {rule: hebb}
    xscale: log
    yscale: log
    ylim: [1e-3, 0.5]
    curves:
      - &weight {label: weight noise, model: {teacher: {omega: &omega {formula: cos(0.1*pi)}}}}
      - &output {label: output noise, model: {teacher: {flip: 0.1}}}
      - label: both
        model: &both {teacher: {flip: 0.1, omega: *omega}}
        guides: &root {formula: t^-0.5, label: '$t^{-1/2}$'}
  - <<: *panel
    title: optimal rule
    model: {rule: optimal}
    curves:
      - *weight
      - {<<: *output, guides: {formula: 1/t, label: '$t^{-1}$'}}
      - {label: both, model: *both, guides: *root}
  - plot: curves
    title: error on noisy labels
    model: {rule: optimal}
    show: [E_p]
    against: E_g
    xlim: [0, 0.32]
    curves: [*weight, *output, {label: both, model: *both}]
  - <<: *panel
    title: input noise, optimal rule
    model: {rule: optimal, teacher: {omega: *omega}}
    time: {stop: 100}
    simulation: {N: 500, runs: 16}
    ylim: [0.02, 0.5]
    curves:
      - {label: weight noise, simulation: null}
      - {label: in the teacher's input, theory: null, simulation: {method: noisy-teacher-input}}
      - {label: in the student's input, theory: null, simulation: {method: noisy-student-input}}
