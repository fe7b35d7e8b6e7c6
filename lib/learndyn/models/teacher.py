"""The teacher of a perceptron, and the noise in its labels."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import field_validator, model_validator

from learndyn.exceptions import InputError
from learndyn.models.base import ByForm, Fraction, Frozen, NonNegative
from learndyn.models.functions.function import Function
from learndyn.models.schedules.forms import Steps, as_schedule

REACH = 16
"""The largest |y| at which a user's mean label tau(y) is evaluated."""


class MeanLabel(Function):
    """The mean label, in [-1, 1], at the teacher's field `y`. It need not be odd, and may jump."""

    takes = ("y",)


class Teacher(Frozen):
    """The teacher, which labels an input from its field y and a new unit Gaussian n.

    With z = omega y + sqrt(1 - omega^2) n, the label is sgn(z) sgn(|z| - wedge), and is then
    inverted with probability flip. With tau, the label before that flip has the mean tau(y).
    """

    flip: Annotated[Fraction | Steps, ByForm] = 0
    """Output noise: the probability of inverting a label."""
    sigma: NonNegative | None = None
    """Weight noise, given as the length of the noise vector that is added to the unit teacher."""
    omega: Fraction | None = None
    """Weight noise, given as the overlap of the noisy and clean teachers, 1/sqrt(1 + sigma^2)."""
    wedge: NonNegative = 0
    """Half the width of the reversed wedge: the labels of smaller fields are inverted."""
    tau: MeanLabel | None = None
    """A general teacher, given by its mean label as a function of `y`. Only `flip` may be added."""

    @model_validator(mode="after")
    def _check_tau(self) -> Self:
        for key in ("sigma", "omega", "wedge") if self.tau else ():
            if getattr(self, key) is not None and (key != "wedge" or self.wedge):
                raise InputError("cannot be combined with tau: write it into that function", key)
        return self

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and None not in (values.get("sigma"), values.get("omega")):
            raise InputError("sigma and omega both set the weight noise: give only one", "omega")
        return {} if values is None else values

    @field_validator("sigma")
    @classmethod
    def _zero_sigma_is_clean(cls, sigma: float | None) -> float | None:
        return sigma or None

    @field_validator("omega")
    @classmethod
    def _unit_omega_is_clean(cls, omega: float | None) -> float | None:
        return None if omega == 1 else omega

    @property
    def changing(self) -> bool:
        return isinstance(self.flip, Steps)

    @property
    def clean(self) -> bool:
        return self.flip == 0 and not (self.noise or self.wedge or self.tau)

    def flip_at(self, t: Any) -> Any:
        """Return the output noise at a time, or at an array of times."""
        return as_schedule(self.flip).at(t)

    @property
    def signal(self) -> float:
        """The overlap omega of the noisy and clean teachers, whether given as sigma or as omega."""
        return 1 / math.hypot(1, self.sigma or 0) if self.omega is None else self.omega

    @property
    def noise(self) -> float:
        """The noise amplitude sqrt(1 - omega^2) in the teacher's field, accurate at small sigma."""
        if self.omega is None:
            return (self.sigma or 0) * self.signal
        return math.sqrt((1 - self.omega) * (1 + self.omega))
