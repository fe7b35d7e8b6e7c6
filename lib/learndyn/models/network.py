"""What every network's description has in common."""

from typing import ClassVar

from learndyn.models.base import Frozen


class Model(Frozen):
    """A student, its teacher, its examples and its way of learning."""

    network: ClassVar[str]
    """Its name in figure files and in the catalogue."""
