"""The built-in activations of a committee's units, by name."""

from learndyn.models.activations import erf, relu
from learndyn.models.activations.smooth import LINEAR, SMOOTH

ACTIVATIONS = {"erf": erf.ACTIVATION, "linear": LINEAR, "relu": relu.ACTIVATION, **SMOOTH}
