"""The shape of a network's entry in the catalogue."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from learndyn.models.limits import Cost
from learndyn.models.network import Model
from learndyn.models.options import Options


@dataclass(frozen=True)
class Method:
    """A solver or simulator. Each function takes the model and the options."""

    obstacle: Callable[[Any, Any], str | None]
    """Says why the method does not apply, or returns None if it does."""
    cost: Callable[[Any, Any], Cost]


@dataclass(frozen=True)
class Analysis:
    """A function of a model that is not its learning curve."""

    summary: str
    quantities: tuple[str, ...]
    options: type[Options] = Options
    obstacle: Callable[[Any, Any], str | None] = lambda model, options: None
    cost: Callable[[Any, Any], Cost] = lambda model, options: Cost()


@dataclass(frozen=True)
class Network:
    """All that can be done with one kind of model. Methods stand in order of preference."""

    model: type[Model]
    solvers: Mapping[str, Method]
    simulators: Mapping[str, Method]
    analyses: Mapping[str, Analysis]
    quantities: Callable[[Any], tuple[str, ...]]
    """The names that a panel can show of a model's learning curves."""
    check_simulation: Callable[[Any, Any], None]
    """Raises `InputError` if no simulator could run the model with these options."""
    drift: float = 0
    """The fraction by which another CPU's rounding can move a value that its solvers give."""
