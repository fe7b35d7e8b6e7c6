# yaml-language-server: $schema=../figure.schema.json
caption: >-
  One weight vector is applied to each of several inputs, or tokens, and learns from a teacher of
  the same form under the square loss. $E_\mathrm{g}$ is the generalisation error, $t$ the number of
  examples per input, and $\kappa$ the correlation between tokens. (a) A convolution sums a tanh
  unit over two patches, and its labels are noisy. Correlated patches add their gradients, as a
  larger rate would, and so raise the final error. (b) An attention head returns the mean of three fields,
  weighted by their own softmax. It learns faster from correlated tokens. Lines: theory. Markers: means over simulated runs, with standard
  errors.
network: learner
model: {R0: 0.1, eta: 0.5}
simulation: {N: 4000, runs: 8, seed: 0}
theory: {tolerance: 0.01}
legend: shared
panels:
  - plot: curves
    title: convolution
    model:
      tokens: {count: 2}
      loss: {formula: '(tanh(x[1,1]) + tanh(x[1,2]) - label)^2/2'}
      target: {formula: 'tanh(y[1,1]) + tanh(y[1,2])'}
      label_noise: 0.2
    time: {stop: 20}
    yscale: log
    sweep: &correlations {tokens.correlation: [0, 0.4, 0.8]}
  - plot: curves
    title: attention
    model:
      tokens: {count: 3}
      loss:
        formula: >-
          ((x[1,1]*exp(x[1,1]) + x[1,2]*exp(x[1,2]) + x[1,3]*exp(x[1,3]))
          /(exp(x[1,1]) + exp(x[1,2]) + exp(x[1,3])) - label)^2/2
      target:
        formula: >-
          (y[1,1]*exp(y[1,1]) + y[1,2]*exp(y[1,2]) + y[1,3]*exp(y[1,3]))
          /(exp(y[1,1]) + exp(y[1,2]) + exp(y[1,3]))
    time: {stop: 7}
    yscale: log
    sweep: *correlations
