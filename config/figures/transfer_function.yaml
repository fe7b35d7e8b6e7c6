# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The activation function $g(x) = \mathrm{erf}(x/\sqrt{2})$ of the lectures' hidden units, with
  which all averages over Gaussian inputs have closed forms, beside the more usual $\tanh x$.
network: committee
model: {K: 1, M: 1}
analysis: transfer
panels:
  - plot: scan
    vary: {analysis.x: {start: -4, stop: 4, points: 101}}
    show: [g, tanh]
    ylabel: output of a unit
