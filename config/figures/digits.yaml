# yaml-language-server: $schema=../figure.schema.json
caption: >-
  Linear classifiers learn 1,797 handwritten digits of $N = 64$ pixels (Alpaydin and Kaynak 1998, UCI
  Machine Learning Repository, CC BY 4.0), from zero weights. $E_\mathrm{g}$ is the mean loss over
  all images, and $t$ the number of examples per pixel. Lines: the theory of the Gaussian
  equivalent, which has the ten digits' means and their pooled covariance. Markers: means over
  simulated runs on that equivalent and on the real images, with standard errors. (a) Even against
  odd digits, under the logistic loss. (b) All ten digits, under softmax. The real images follow the
  theory at first, and then leave it: the gap shows where they stop being Gaussian.
network: learner
model:
  eta: 0.5
  Q0: 0
  dataset: {file: results/examples/digits.npz, cluster: digit}
time: {start: 0.5, stop: 64, spacing: log, points: 57, markers: 15}
simulation: {runs: 32, seed: 0}
theory: {tolerance: 0.01}
legend: shared
panels:
  - &parity
    plot: curves
    title: even against odd
    model:
      loss: {formula: log(1 + exp(-label*x1))}
      dataset.labels: {0: 1, 1: -1, 2: 1, 3: -1, 4: 1, 5: -1, 6: 1, 7: -1, 8: 1, 9: -1}
    xscale: log
    yscale: log
    curves:
      - {label: real images}
      - {label: Gaussian equivalent, simulation: {inputs: gaussian}}
  - {<<: *parity, title: ten digits, model: {loss: softmax}}
