"""The options of solvers and simulators: the times, the method, the seed and so on."""

import itertools
import math
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import (
    AnyCase,
    Count,
    Frozen,
    Increasing,
    Number,
    Numbers,
    Positive,
    Times,
    Whole,
)

NO_DENSITY = "only a perceptron has a density of fields"
TOLERANCE = 0.01
Tolerance = Annotated[Number, Field(ge=1e-6, le=0.1)]
PATHS = 1000
Paths = Annotated[Count, Field(ge=16, le=10**6)]
FiniteN = Annotated[Count, Field(ge=2, le=10**12)]


class Options(Frozen):
    """The base class of options. It has no keys."""


class TimedOptions(Options):
    """The options of a computation that returns results at given times."""

    t: Times
    """The times, t = steps/N."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if getattr(self, "y", None) is not None and getattr(self, "x", None) is None:
            raise Conflict("the conditional density needs x as well", "y")
        return self


class TheoryOptions(TimedOptions):
    """The options of `solve`."""

    x: Numbers | None = None
    """The values of the student's field at which to compute `density`."""
    y: Numbers | None = None
    """The values of the teacher's field at which to compute `conditional_density`."""
    method: Annotated[str, AnyCase] = "auto"
    """The solver; `auto` picks the best that applies."""
    tolerance: Tolerance = TOLERANCE
    """For `mean-field`: the error allowed in E_g, E_p and E_tr; ln Q may have 5 times as much."""
    seed: Whole = 0
    """For `mean-field` and `finite-size`: the random seed of their samples."""
    N: FiniteN | None = None
    """Give the mean over runs at this N, and each quantity's standard deviation, as `E_g_std`."""
    paths: Paths = PATHS
    """With `N`: the number of paths that are sampled where the fluctuations are large."""

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        if self.paths != PATHS and not self.at_finite_size:
            raise Conflict("means nothing without N", "paths")
        return self

    @property
    def at_finite_size(self) -> bool:
        return self.N is not None and getattr(self, "from_run", None) is None


class RunOptions(TimedOptions):
    """The options of a simulation with independent runs. A subclass has the key ``runs``."""

    _first_run: int = PrivateAttr(0)

    @property
    def run_numbers(self) -> range:
        """The index of each run, which enters its seed; from 0, unless set by `for_block`."""
        return range(self._first_run, self._first_run + dict(self)["runs"])

    def for_block(self, numbers: range) -> Self:
        """Return these options for the runs with these numbers only."""
        options = self.model_copy(update={"runs": len(numbers)})
        options._first_run = numbers.start
        return options


class ExperimentOptions(RunOptions):
    """The keys of `simulation` that apply to a user-written simulator."""

    runs: Count = 1
    seed: Whole = 0


class SimulationOptions(RunOptions):
    """The options of `simulate`."""

    N: Annotated[Count, Field(ge=2)]
    """The number of inputs."""
    runs: Count = 1
    """The number of independent runs, each with its own teacher, start and examples."""
    seed: Whole = 0
    """The random seed. With a run's index, it determines that run's random numbers."""
    inputs: Annotated[Literal["binary", "gaussian", "rows"], AnyCase] | None = None
    """The inputs' distribution. By default it is `rows` for a `dataset`, `binary` on a fixed set
    of plain inputs without large batches, and otherwise `gaussian`."""
    x: Annotated[Numbers, Increasing] | None = None
    """The centres of the equal bins in which to measure `density`."""
    y: Annotated[Numbers, Increasing] | None = None
    """The centres of the bins of the teacher's field, in which to measure `conditional_density`."""
    method: Annotated[str, AnyCase] = "auto"
    """The simulator; `auto` picks the fastest that applies, and `literal` updates N weights."""

    @field_validator("x", "y")
    @classmethod
    def _check_bins(cls, x: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if x is not None:
            widths = [after - before for before, after in itertools.pairwise(x)]
            if not widths or not math.isclose(min(widths), max(widths), rel_tol=1e-6):
                raise InputError("should be the centres of two or more equal bins")
        return x


class FieldTheoryOptions(TheoryOptions):
    """The options of `solve` for a committee machine or a `Learner`."""

    tolerance: Annotated[Number, Field(ge=1e-8, le=0.1)] | None = None  # type: ignore[assignment]
    """The error allowed, relative to a quantity's largest value. For `quadrature` the default is
    1e-4, or up to 1e-2 [on Sobol points](methods.md#averages-by-quadrature); `ode` is by
    default as accurate as it can be. For `mean-field` it is as for a perceptron."""
    from_run: Whole | None = None
    """Start from the overlaps that this simulated run, counted from 0, has with `start: random`."""
    N: FiniteN | None = None
    """As for a perceptron. With `from_run` it is only the N of that run, which a figure takes from
    `simulation`."""
    seed: Whole = 0
    """The random seed of a solver's samples. With `from_run`, the seed of that run, which a figure
    takes from `simulation`."""
    match: bool = False
    """Order the student's units by the teacher unit that each is closest to at the last time."""

    @model_validator(mode="after")
    def _check_run(self) -> Self:
        if self.x is not None:
            raise InputError(NO_DENSITY, "x")
        if self.from_run is not None and self.N is None:
            raise Conflict("needs a simulation, or the N of one", "from_run")
        return self


class FieldSimulationOptions(SimulationOptions):
    """The options of `simulate` for a committee machine or a `Learner`."""

    match: bool = False
    """In each run, order the student's units by the teacher unit that each ends closest to."""
    level: Positive | None = None
    """Also measure `plateau_length`: the last time that E_g falls through this level, per run."""

    @model_validator(mode="after")
    def _refuse_fields(self) -> Self:
        if self.x is not None:
            raise InputError(NO_DENSITY, "x")
        return self

    @property
    def extra_quantities(self) -> tuple[str, ...]:
        return () if self.level is None else ("plateau_length",)
