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
    """Return a set of dotted model keys. ``eta`` means a constant, and ``eta(t)`` a schedule."""
    return frozenset(names.split())


def without(covers: frozenset[str], names: str) -> frozenset[str]:
    """Return the keys that are neither one of ``names``, nor within one, nor its change in time."""
    left_out = re.compile(rf"(phases\.)?({'|'.join(map(re.escape, names.split()))})([.(].*)?")
    return frozenset(key for key in covers if not left_out.fullmatch(key))


FIXED_SET = keys("alpha order")
BATCHES = keys("batch batch.fraction")


def accurate(
    names: str, *, relative: float = 0, absolute: float = 0
) -> dict[str, tuple[float, float]]:
    """Map each name to (relative, absolute): its error is at most relative * |value| + absolute."""
    return dict.fromkeys(names.split(), (relative, absolute))


@dataclass(frozen=True, kw_only=True)
class Method:
    """The entry for a solver, simulator or analysis. Its callables take (model, options)."""

    run: str
    """The function to call, as ``module.function`` in the package. It is imported only when run."""
    covers: frozenset[str]
    """The model keys that the method supports. Every other key must have its default."""
    unsupported_reason: Callable[[Any, Any], str | None] = lambda model, options: None
    """Returns why the method cannot take these values of the keys in `covers`, or None."""
    cost: Callable[[Any, Any], Cost] = lambda model, options: Cost()
    seconds: float = 0
    """The usual time of one call beyond its ``cost``, for splitting a scan into Snakemake jobs."""
    if_cheaper: bool = False
    """Whether `auto` prefers the next method that applies, if that needs less time and memory."""

    def refusal(self, model: Model, options: Options) -> str | None:
        """Return the reason why the method does not apply, or None if it does."""
        uncovered = [key for key in model.keys_in_use() if key not in self.covers]
        outermost = (key for key in uncovered if key.rpartition(".")[0] not in uncovered)
        named = " or ".join(re.sub(r"(.+)\(t\)", r"a schedule of \1", key) for key in outermost)
        return f"it does not cover {named}" if named else self.unsupported_reason(model, options)


@dataclass(frozen=True, kw_only=True)
class Analysis(Method):
    """A `Method` that computes something other than a learning curve. It takes options by name."""

    summary: str
    gives: str
    """The names of the result's variables that a figure can show, separated by spaces."""
    accuracy: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Each quantity's (relative, absolute) numerical error, in addition to any ``NAME_error``."""
    options: type[Options] = Options
    t_is_size: bool = False
    """Whether ``t`` is the size of a training set, unless the model has a finite ``alpha``."""


class Analyses(dict[str, Analysis]):
    """A network's analyses, by name."""

    def add(self, **entry: Any) -> Callable[[Function], Function]:
        """Return a decorator that registers a public function's `Analysis` under its name."""

        def declare(function: Function) -> Function:
            summary = str(function.__doc__).splitlines()[0].replace("``", "`")
            self[function.__name__] = Analysis(summary=summary, **entry)
            return function

        return declare


@dataclass(frozen=True)
class Network:
    """The solvers, simulators and analyses of one kind of model. `auto` tries them in order."""

    model: type[Model]
    solvers: Mapping[str, Method]
    simulators: Mapping[str, Method]
    analyses: str
    """The module that declares its `Analyses`."""
    quantities: Callable[[Any], tuple[str, ...]]
    """Returns the names of a model's learning curves that a figure's panel can show."""
    check_simulation: Callable[[Any, Any], None]
    """Raises `InputError` if no simulator could run the model with these options."""
    theory_options: type[TheoryOptions] = TheoryOptions
    simulation_options: type[Options] = SimulationOptions
    cpu_variation: float = 0
    """The fraction by which rounding on another CPU can change a solver's result."""


def why_not_isotropic(model: Any) -> str | None:
    """Return a refusal if the optimiser treats the coordinates one by one, as Adam and sign do."""
    name = getattr(model, "optimiser_name", None)
    return f"it does not cover the optimiser {name}" if name in ("adam", "sign") else None
