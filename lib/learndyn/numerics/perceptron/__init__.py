"""The perceptron's learning rules, label noise, and generalisation and prediction errors."""
