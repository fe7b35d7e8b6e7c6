"""The options of the search for the best time to stop."""

from learndyn.models.base import Whole
from learndyn.models.grid import Grid
from learndyn.models.options import TOLERANCE, TimedOptions, Tolerance

QUANTITIES = "E_g_min", "t_min"


class EarlyStoppingOptions(TimedOptions):
    """The options of `early_stopping`."""

    tolerance: Tolerance = TOLERANCE
    """As in `theory`, for rules other than Hebb's."""
    seed: Whole = 0
    """Likewise."""

    @property
    def searched(self) -> tuple[float, ...]:
        """The three decades up to the last time."""
        return Grid(start=self.t[-1] / 1000, stop=self.t[-1], points=301, spacing="log").spread()
