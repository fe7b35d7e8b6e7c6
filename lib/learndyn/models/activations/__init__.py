"""The activations of a committee's units, and their names. One with closed forms has a file."""

from learndyn.models.activations import erf, linear, relu
from learndyn.models.activations.smooth import SMOOTH

ACTIVATIONS = {"erf": erf.ACTIVATION, "linear": linear.ACTIVATION, "relu": relu.ACTIVATION}
ACTIVATIONS |= SMOOTH
