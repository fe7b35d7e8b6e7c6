# yaml-language-server: $schema=../figure.schema.json
caption: >-
  The optimal modulation F against the aligned field u, which is negative for a mistake, as the
  overlap rho with the teacher grows. (a) Without noise it turns into AdaTron's. (b) Under output
  noise it learns to ignore blatant mistakes. (c) Under weight noise its slope shrinks instead. The
  ranges of u, and rho = 0.99 in (a), are our choice.
network: perceptron
model: {rule: optimal, Q0: 0}
analysis: modulation
panels:
  - plot: scan
    title: clean teacher
    show: [F]
    vary: {analysis.u: {start: -2, stop: 2}}
    sweep: {analysis.rho: [0.4, 0.8, 0.99]}
  - plot: scan
    title: output noise
    model: {teacher: {flip: 0.01}}
    show: [F]
    vary: {analysis.u: {start: -2, stop: 1, points: 301}}
    sweep: {analysis.rho: [0.8, 0.9, 0.99]}
  - plot: scan
    title: weight noise
    model: {teacher: {omega: 0.9}}
    show: [F]
    vary: {analysis.u: {start: -5, stop: 2}}
    sweep: {analysis.rho: [0.8, 0.95, 0.99]}
    ylim: [null, 3.5]
