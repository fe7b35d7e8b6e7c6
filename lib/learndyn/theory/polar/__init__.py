"""The perceptron's differential equations, in the student's length and angle."""
