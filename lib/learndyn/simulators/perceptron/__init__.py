"""Simulators of the perceptron."""
