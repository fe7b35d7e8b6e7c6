# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The effective noise level, which sets the generalisation error of Hebbian learning, against the
  fraction of labels that are really wrong. Weight noise errs mostly near the decision boundary,
  and so does less harm than output noise. After figure 1 of Rae, Sollich and Coolen.
network: perceptron
analysis: noise_levels
panels:
  - plot: scan
    show: [lambda_eff]
    against: lambda_real
    xlim: [0, 0.5]
    ylim: [0, 0.5]
    curves:
      - {label: output noise, line: dashed, vary: {teacher.flip: {stop: 0.5}}}
      - {label: weight noise, line: solid, vary: {teacher.omega: {stop: 1, points: 1001}}}
