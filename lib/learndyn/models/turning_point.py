"""The options of the search for a turning point."""

from learndyn.models.base import Positive
from learndyn.models.options import Options


class TurningPointOptions(Options):
    """The options of `turning_point`."""

    horizon: Positive = 1e4
    """With a schedule, the time up to which to search."""
