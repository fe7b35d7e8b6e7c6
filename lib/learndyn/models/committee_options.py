"""The options of a committee machine's theory, simulations and analyses."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import Count, Number, Positive, Whole
from learndyn.models.options import SimulationOptions, TheoryOptions

_NO_FIELDS = "only a perceptron has a density of fields"


class CommitteeTheoryOptions(TheoryOptions):
    """The options of `solve` for a committee machine."""

    tolerance: Annotated[Number, Field(ge=1e-8, le=0.1)] | None = None  # type: ignore[assignment]
    """The error allowed, relative to a quantity's largest value. For `quadrature` the default is
    1e-4, or 1e-2 on Sobol points; without one, `ode` is as accurate as it can be."""
    from_run: Whole | None = None
    """Start from the overlaps that this simulated run, counted from 0, draws at a random start."""
    N: Count | None = None
    """With `from_run`, the N of that run; a figure takes it from `simulation`."""
    seed: Whole = 0
    """With `from_run`, the seed of that run; a figure takes it from `simulation`."""
    match: bool = False
    """Order the student's units by the teacher unit that each is closest to at the last time."""

    @model_validator(mode="after")
    def _check_run(self) -> Self:
        if self.x is not None:
            raise InputError(_NO_FIELDS, "x")
        if self.from_run is not None and self.N is None:
            raise Conflict("needs a simulation, or the N of one", "from_run")
        if self.from_run is None and (self.N or self.seed):
            raise Conflict("means nothing without from_run", "N" if self.N else "seed")
        return self


class CommitteeSimulationOptions(SimulationOptions):
    """The options of `simulate` for a committee machine."""

    match: bool = False
    """In each run, order the student's units by the teacher unit that each ends closest to."""
    level: Positive | None = None
    """Also give `plateau_length`: when E_g last falls through this level, in each run."""

    @model_validator(mode="after")
    def _refuse_fields(self) -> Self:
        if self.x is not None:
            raise InputError(_NO_FIELDS, "x")
        return self

    @property
    def extra_quantities(self) -> tuple[str, ...]:
        return () if self.level is None else ("plateau_length",)
