"""Theory of the perceptron."""
