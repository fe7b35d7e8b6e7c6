"""The classes of the registry's entries."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from learndyn.models.limits import Cost
from learndyn.models.network import Model
from learndyn.models.options import Options, SimulationOptions, TheoryOptions

Function = TypeVar("Function", bound=Callable[..., Any])


def keys(names: str) -> frozenset[str]:
    """Return dotted keys of a model. ``eta`` covers a constant, and ``eta(t)`` a schedule."""
    return frozenset(names.split())


def accurate(
    names: str, *, relative: float = 0, absolute: float = 0
) -> dict[str, tuple[float, float]]:
    """Declare that the error of each named quantity is at most relative * |value| + absolute."""
    return dict.fromkeys(names.split(), (relative, absolute))


@dataclass(frozen=True, kw_only=True)
class Method:
    """A solver, a simulator or an analysis. Each function takes the model and the options."""

    run: str
    """Its function, as ``module.function`` within the package. It is imported only when it runs."""
    covers: frozenset[str]
    """The keys that it uses, or that cannot affect its result. Any other must have its default."""
    unsupported_reason: Callable[[Any, Any], str | None] = lambda model, options: None
    """Says why it cannot take these values of the keys that it covers, or returns None."""
    cost: Callable[[Any, Any], Cost] = lambda model, options: Cost()
    seconds: float = 0
    """The usual time of one call beyond its ``cost``. It decides how a scan is split into jobs."""

    def refusal(self, model: Model, options: Options) -> str | None:
        """Say why the method does not apply, or return None if it does."""
        uncovered = [key for key in model.keys_in_use() if key not in self.covers]
        outermost = (key for key in uncovered if key.rpartition(".")[0] not in uncovered)
        named = " or ".join(re.sub(r"(.+)\(t\)", r"a schedule of \1", key) for key in outermost)
        return f"it does not cover {named}" if named else self.unsupported_reason(model, options)


@dataclass(frozen=True, kw_only=True)
class Analysis(Method):
    """A function of a model that is not its learning curve. Its ``run`` takes options by name."""

    summary: str
    gives: str
    """The quantities that a panel can show, with spaces between them."""
    accuracy: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The (relative, absolute) error of each quantity, which adds to any that the result states."""
    options: type[Options] = Options


class Analyses(dict[str, Analysis]):
    """A network's analyses, by name."""

    def add(self, **entry: Any) -> Callable[[Function], Function]:
        """Declare an `Analysis` on its public function, which gives its name and summary."""

        def declare(function: Function) -> Function:
            summary = str(function.__doc__).splitlines()[0].replace("``", "`")
            self[function.__name__] = Analysis(summary=summary, **entry)
            return function

        return declare


@dataclass(frozen=True)
class Network:
    """The methods for one kind of model. `auto` takes the first that applies."""

    model: type[Model]
    solvers: Mapping[str, Method]
    simulators: Mapping[str, Method]
    analyses: str
    """The module that declares its `Analyses`."""
    quantities: Callable[[Any], tuple[str, ...]]
    """The names that a panel can show of a model's learning curves."""
    check_simulation: Callable[[Any, Any], None]
    """Raises `InputError` if no simulator could run the model with these options."""
    theory_options: type[TheoryOptions] = TheoryOptions
    simulation_options: type[Options] = SimulationOptions
    cpu_variation: float = 0
    """The fraction by which another CPU's rounding can move a value that its solvers give."""
