# yaml-language-server: $schema=../figure.schema.json
caption: >-
  (a) The theory's training error under weight noise and under output noise of the same effective
  level. (b) The difference between the two, which changes sign. After figure 6 of Rae, Sollich and
  Coolen, to which (b) is added.
network: perceptron
model: {rule: hebb, alpha: 0.5, eta: 1, gamma: 0.5, Q0: 1, R0: 0}
time: {stop: 10}
panels:
  - plot: curves
    show: [E_tr]
    ylim: [0, 0.52]
    curves: &noises  # both have lambda_eff = 0.2
      - {label: weight noise, line: solid, model: {teacher: {sigma: 1.3333333333333333}}}
      - {label: output noise, line: dashed, model: {teacher: {flip: 0.2}}}
  - plot: curves
    show: [E_tr]
    difference: true
    curves: *noises
