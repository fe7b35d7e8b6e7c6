# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The size $F$ of the optimal perceptron rule's step, against the student's weighted input times the
  label, $u$, which is negative for a mistake. Both are in units of the student's length, and $\rho$
  is its normalised overlap with the teacher. (a) With correct labels, the rule turns into AdaTron
  as $\rho \to 1$. (b) If 1% of the labels are flipped, it learns to ignore blatant mistakes. (c) If
  the teacher's weights are noisy, its slope shrinks instead. The ranges of $u$, and $\rho = 0.99$
  in (a), are our choice.
network: perceptron
model: {rule: optimal, Q0: 0}
analysis: modulation
panels:
  - plot: scan
    title: clean teacher
    show: [F]
    xlabel: aligned input $u$
    ylabel: step size $F$
    vary: {analysis.u: {start: -2, stop: 2}}
    sweep: {analysis.rho: [0.4, 0.8, 0.99]}
    guides: [{formula: "max(-u, 0)", label: AdaTron}]
  - plot: scan
    title: output noise
    model: {teacher: {flip: 0.01}}
    show: [F]
    xlabel: aligned input $u$
    ylabel: step size $F$
    vary: {analysis.u: {start: -2, stop: 1, points: 301}}
    sweep: {analysis.rho: [0.8, 0.9, 0.99]}
  - plot: scan
    title: weight noise
    model: {teacher: {omega: 0.9}}
    show: [F]
    xlabel: aligned input $u$
    ylabel: step size $F$
    vary: {analysis.u: {start: -5, stop: 2}}
    sweep: {analysis.rho: [0.8, 0.95, 0.99]}
    ylim: [null, 3.5]
