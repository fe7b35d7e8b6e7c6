"""The options of the analyses of learning from fresh examples."""

from typing import Annotated, Literal

from pydantic import Field

from learndyn.models.base import AnyCase, Count, Number, Numbers
from learndyn.models.options import Options, TimedOptions


class ModulationOptions(Options):
    """The options of `modulation`."""

    u: Numbers
    """The aligned field over the student's length."""
    rho: Annotated[Number, Field(gt=0, le=1)]
    """The cosine of the student's angle to the teacher."""


class FiniteSizeOptions(TimedOptions):
    """The options of `finite_size`."""

    N: Count
    """The number of inputs; in a figure, by default that of `simulation`."""


class OfflineOptions(TimedOptions):
    """The options of `offline`."""

    student: Annotated[Literal["bayes", "gibbs"], AnyCase] = "bayes"
    """The mean of all students that the examples allow, or one drawn from among them."""
