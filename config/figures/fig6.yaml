# yaml-language-server: $schema=../figure.schema.json
caption: >-
  (a) The theory's training error $E_\mathrm{tr}$ in Hebbian learning from stored examples, against
  the number $t$ of training steps per input. Noise in the teacher's weights and randomly flipped
  labels (output noise), of the same effective level 0.2, give almost the same curve. (b) The
  difference between the two is below $10^{-4}$, and changes sign. After figure 6 of Rae, Sollich
  and Coolen, to which (b) is added.
network: perceptron
model: {rule: hebb, alpha: 0.5, eta: 1, gamma: 0.5, Q0: 1, R0: 0}
time: {stop: 10}
panels:
  - plot: curves
    show: [E_tr]
    ylim: [0, 0.52]
    curves: &noises  # both have lambda_eff = 0.2
      - {label: weight noise, model: {teacher: {sigma: 1.3333333333333333}}}
      - {label: output noise, model: {teacher: {flip: 0.2}}}
  - plot: curves
    show: [E_tr]
    difference: true
    curves: *noises
