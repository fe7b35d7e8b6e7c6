"""The numbers by which compiled code knows the activations."""

ACTIVATIONS = ("erf", "linear", "relu")
ERF, LINEAR, RELU = range(len(ACTIVATIONS))
