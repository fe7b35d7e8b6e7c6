# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The tree committee machine: three threshold units each see their own third of the input, and the
  output is their majority. It learns from a teacher of the same form. $E_\mathrm{g}$ is the rate of
  wrong outputs, and $t$ the number of examples per weight of one unit. Under the Hebb rule every
  unit learns every label. Under the two other rules only a wrong output causes a step: of all units
  that voted wrongly, or, by least action, of the one among them whose field is nearest 0. (a) The
  error. (b) The cosine of the angle between a unit and its teacher. Lines: theory, with its estimated
  error shaded. Markers: means over simulated runs, with standard errors.
network: learner
model:
  tokens: {count: 3}
  Q0: 1
  target: {formula: 'sign(sign(y[1,1]) + sign(y[2,2]) + sign(y[3,3]))'}
  loss: {formula: 'label*(sign(x[1,1]) + sign(x[2,2]) + sign(x[3,3])) < 0'}
time: {start: 0.3, stop: 100, spacing: log, points: 61}
simulation: {N: 2000, runs: 8, seed: 0}
theory: {tolerance: 0.03}
legend: shared
panels:
  - plot: curves
    xscale: log
    yscale: log
    curves: &rules
      - label: Hebb
        model:
          gradient: [[{formula: -label}, 0, 0], [0, {formula: -label}, 0], [0, 0, {formula: -label}]]
      - label: all wrong units
        model:
          gradient:
            - [{formula: '-label*(label*x[1,1] < 0)*(min(label*x[2,2], label*x[3,3]) < 0)'}, 0, 0]
            - [0, {formula: '-label*(label*x[2,2] < 0)*(min(label*x[1,1], label*x[3,3]) < 0)'}, 0]
            - [0, 0, {formula: '-label*(label*x[3,3] < 0)*(min(label*x[1,1], label*x[2,2]) < 0)'}]
      - label: least action
        model:
          gradient:
            - - formula: >-
                  -label*(min(label*x[2,2], label*x[3,3]) < label*x[1,1] < 0)
                  *(1 - (label*x[1,1] < label*x[2,2] < 0))*(1 - (label*x[1,1] < label*x[3,3] < 0))
              - 0
              - 0
            - - 0
              - formula: >-
                  -label*(min(label*x[1,1], label*x[3,3]) < label*x[2,2] < 0)
                  *(1 - (label*x[2,2] < label*x[1,1] < 0))*(1 - (label*x[2,2] < label*x[3,3] < 0))
              - 0
            - - 0
              - 0
              - formula: >-
                  -label*(min(label*x[1,1], label*x[2,2]) < label*x[3,3] < 0)
                  *(1 - (label*x[3,3] < label*x[1,1] < 0))*(1 - (label*x[3,3] < label*x[2,2] < 0))
  - plot: curves
    show: {formula: 'R[1,1]/sqrt(Q[1,1])', label: $\cos\theta$}
    xscale: log
    curves: *rules
