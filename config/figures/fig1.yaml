# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The effective noise level $\lambda_\mathrm{eff}$, which sets the generalisation error of Hebbian
  learning, against the fraction $\lambda_\mathrm{real}$ of labels that are wrong. Output noise
  flips labels at random. Noise in the teacher's weights errs mostly near the decision boundary, and
  so does less harm. After figure 1 of Rae, Sollich and Coolen.
network: perceptron
analysis: noise_levels
panels:
  - plot: scan
    show: [lambda_eff]
    against: lambda_real
    xlim: [0, 0.5]
    ylim: [0, 0.5]
    curves:
      - {label: weight noise, vary: {teacher.omega: {stop: 1, points: 1001}}}
      - {label: output noise, vary: {teacher.flip: {stop: 0.5}}}
