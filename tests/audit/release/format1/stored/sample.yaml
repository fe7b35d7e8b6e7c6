caption: A figure of the release of format 1.
model: {rule: hebb, gamma: 0.5, teacher: {flip: 0.2}}
time: {stop: 2, points: 5}
simulation: {N: 100, runs: 4}
panels:
  - {plot: curves, show: [E_g, E_tr], model: {alpha: 1}}
  - {plot: scan, vary: {eta: [0.5, 1]}, model: {rule: perceptron}}
