"""The perceptron."""

import math
from typing import Annotated, Literal, Self

from pydantic import model_validator

from learndyn.exceptions import Conflict
from learndyn.models.base import AnyCase, NonNegative, Number, PositiveOrInf
from learndyn.models.network import Model
from learndyn.models.schedule import Rate
from learndyn.models.teacher import Teacher


class Perceptron(Model):
    """A student J that learns on-line by J <- (1 - gamma/N) J + (eta/N) f T xi."""

    network = "perceptron"

    rule: Annotated[Literal["hebb"], AnyCase] = "hebb"
    """The learning rule, which sets f."""
    alpha: PositiveOrInf = math.inf
    """The size of the training set over N; `inf` means a fresh example at every step."""
    eta: Rate = 1
    """The learning rate."""
    gamma: Rate = 0
    """The weight decay."""
    Q0: NonNegative = 1
    """The student's squared length at t = 0."""
    R0: Number = 0
    """The student's overlap with the teacher at t = 0."""
    teacher: Teacher = Teacher()
    """The noise in the labels; its kinds combine."""

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if abs(self.R0) > math.sqrt(self.Q0) * (1 + 1e-12):
            raise Conflict(
                f"R0^2 cannot exceed Q0, but R0 = {self.R0:g} and Q0 = {self.Q0:g}", "R0"
            )
        return self

    @property
    def S0(self) -> float:
        """The starting length across the teacher, sqrt(Q0 - R0^2)."""
        length = math.sqrt(self.Q0)
        return math.sqrt(max(length - abs(self.R0), 0) * (length + abs(self.R0)))

    @property
    def restricted(self) -> bool:
        return self.alpha < math.inf
