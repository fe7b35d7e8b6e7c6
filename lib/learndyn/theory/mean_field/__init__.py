"""Dynamical mean-field theory of a perceptron on a fixed training set."""
