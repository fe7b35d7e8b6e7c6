"""The activations of a committee's units, one to a file, and their names."""

from learndyn.activations import erf, linear, relu

ACTIVATIONS = {"erf": erf.ACTIVATION, "linear": linear.ACTIVATION, "relu": relu.ACTIVATION}
