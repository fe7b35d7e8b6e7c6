"""The analysis `early_stopping`, which every network has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from learndyn.models.base import Whole
from learndyn.models.dotted import RATES
from learndyn.models.limits import Cost
from learndyn.models.network import Model
from learndyn.models.options import TOLERANCE, TimedOptions, Tolerance
from learndyn.models.schedules.forms import PowerLaw
from learndyn.runs.api import analyse
from learndyn.runs.registry.entries import Analyses, accurate, why_not_isotropic, without
from learndyn.theory.mean_field import budget

if TYPE_CHECKING:
    import xarray as xr


class EarlyStoppingOptions(TimedOptions):
    tolerance: Tolerance = TOLERANCE
    """The numerical error allowed in E_g, unless the Hebb rule's exact solution applies."""
    seed: Whole = 0
    """The random seed of the mean-field method."""


def _why_not(model: Any, options: EarlyStoppingOptions) -> str | None:
    if not model.restricted:
        return "it needs a finite alpha"
    if not (model.timeline.eta and options.t[-1]):
        return "it needs a positive eta and time"
    if getattr(model, "is_hebbian", False):
        sampling = options.seed or options.tolerance != TOLERANCE
        return (
            "it takes no tolerance or seed for the Hebb rule, which is exact" if sampling else None
        )
    if getattr(model, "start", None) == "random" or model.eta == "local":
        return "it needs an exact start, and a rate other than local"
    if reason := why_not_isotropic(model):
        return reason
    for key, rate in zip(RATES, model.timeline, strict=False):
        if not (rate.constant or isinstance(rate, PowerLaw) or model.fraction):
            return f"it fits a smooth curve, so {key} must be a number or a power law"
    if model.in_epochs and not model.fraction:
        return "it fits a smooth curve, and epochs of single examples give one with kinks"
    return None


def _cost(model: Any, options: EarlyStoppingOptions) -> Cost:
    if getattr(model, "is_hebbian", False):
        return Cost()
    return budget.cost(model, budget.search_times(options.t[-1]), options.tolerance)


def early_stopping(
    model: Model,
    horizon: float,
    *,
    tolerance: float | None = None,
    seed: int | None = None,
    limits: Mapping[str, float] | None = None,
) -> xr.Dataset:
    """Return the lowest E_g up to ``horizon`` on a fixed training set, and when it is reached.

    These are ``E_g_min`` and ``t_min``, with the error estimates ``E_g_min_error`` and
    ``t_min_error``. If E_g does not clearly rise again by the horizon, they are NaN, with a
    warning. ``tolerance``, ``seed`` and ``limits`` are as in `solve`. The Hebb rule has an exact
    solution, and takes no tolerance or seed.
    """
    options = {"tolerance": tolerance, "seed": seed}
    given = {key: value for key, value in options.items() if value is not None}
    return analyse(model, "early_stopping", limits, t=horizon, **given)


def add_early_stopping(analyses: Analyses, covers: frozenset[str]) -> None:
    """Declare the analysis for a network whose mean-field method has these keys."""
    analyses.add(
        run="theory.mean_field.early_stopping.run",
        seconds=0.1,
        gives="E_g_min t_min",
        # Comparing values locates a minimum only to the square root of their error.
        accuracy=accurate("E_g_min", relative=1e-8) | accurate("t_min", relative=1e-4),
        options=EarlyStoppingOptions,
        covers=without(covers, "phases"),
        unsupported_reason=_why_not,
        cost=_cost,
    )(early_stopping)
