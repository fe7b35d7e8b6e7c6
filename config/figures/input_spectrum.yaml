# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Learning from inputs whose covariance has the eigenvalues $\lambda$. $E_\mathrm{g}$ is the
  generalisation error, and $t$ the number of training steps per input. (a) Two erf units, on two
  equally large bands of directions. The more the eigenvalues differ, the shorter the plateau, and
  the slower the final approach (compare Yoshida and Okada 2019). (b) A linear unit, where band $j$
  has $\lambda \propto j^{-a}$ and a share $\propto j^{-b}$ of the teacher. Between the time scales
  of the largest and the smallest eigenvalue, the error falls roughly as $t^{-(a + b - 1)/a}$, in
  grey (compare Bordelon and Pehlevan 2022). (c) Band $j$ holds the share $f_j$ of the inputs and
  $s_j$ of the teacher. The teacher ignores four fifths of the inputs, which are weak in easy
  examples and strong in hard ones, after Saglietti, Sarao Mannelli and Saxe (2022). The error is
  that on the current kind of input. The kinds are swapped at $t = 10$; at $t = 20$ learning stops,
  and on hard inputs the student that began with easy ones does better. (d) Its weights $J$ are also
  nearer to the teacher's, $B$. Lines: theory. Markers: means over simulated runs, with standard
  errors.
network: committee
simulation: {N: 10000, runs: 8, seed: 0}
panels:
  - plot: curves
    title: two bands
    model: {K: 2, M: 2, eta: 1, perturbation: 0.03}
    time: {stop: 250, points: 501}
    simulation: {N: 20000}
    yscale: log
    ylim: [1e-5, 1]
    curves:
      - {label: '$\lambda_j = (1, 1)$', simulation: {N: 40000, runs: 24}}
      - {label: '$\lambda_j = (1.5, 0.5)$', model: {spectrum: {values: [1.5, 0.5]}}}
      - {label: '$\lambda_j = (1.8, 0.2)$', model: {spectrum: {values: [1.8, 0.2]}}, simulation: {runs: 12}}
  - plot: curves
    title: 'a power law, $a = 2$'
    model: {K: 1, M: 1, activation: linear, eta: 0.2, Q0: 0, spectrum: {power: 2, modes: 100}}
    time: {start: 0.01, stop: 50, spacing: log}
    simulation: {N: 4000}
    xscale: log
    yscale: log
    curves:
      - {label: '$b = 0$', guides: {formula: t^-0.5, label: '$t^{-1/2}$'}}
      - label: '$b = 1$'
        model: {spectrum.teacher_power: 1}
        simulation: {runs: 16}
        guides: {formula: 1/t, label: '$t^{-1}$'}
  - &curriculum
    plot: curves
    title: a curriculum
    model: {K: 1, M: 1, eta: 1.5, Q0: 0, spectrum: {fractions: [0.2, 0.8], teacher: [1, 0]}}
    time: {stop: 24, points: 961}
    simulation: {runs: 32}
    yscale: log
    marks: [{x: 10, label: swap}, {x: 20, label: test}]
    curves:
      - label: easy first
        model:
          spectrum.values: &easy [1, 0.02]
          phases:
            - {from: 10, spectrum.values: &hard [1, 1.5]}
            - &test {from: 20, spectrum.values: *hard, eta: 0}
      - label: hard first
        model: {spectrum.values: *hard, phases: [{from: 10, spectrum.values: *easy}, *test]}
  - <<: *curriculum
    title: its distance from the teacher
    show: {formula: 'Q[1,1] - 2*R[1,1] + 1', label: distance}
    ylabel: '$|J - B|^2$'
