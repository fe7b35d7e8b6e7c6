"""The perceptron's learning rules, label noise and errors."""
