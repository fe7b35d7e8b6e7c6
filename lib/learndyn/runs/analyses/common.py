"""Analyses of both the perceptron and the committee. Each network declares what it supports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from learndyn.models.base import Increasing, Numbers
from learndyn.models.network import Model, Phased
from learndyn.models.options import Options
from learndyn.runs.api import analyse
from learndyn.runs.registry.entries import accurate
from learndyn.runs.searches import SEARCH

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike

FLOW_ACCURACY = accurate("velocity position escape_rate", relative=1e-6, absolute=1e-6)
"""Newton's last step is at most 1e-9, and the Jacobian comes from finite differences."""


class FlowOptions(Options):
    across: str
    """The order parameter on the x axis. A [`flow` panel](#plot-flow) sets all these options."""
    up: str
    """The order parameter on the y axis."""
    x: Annotated[Numbers, Increasing]
    """The values of `across`."""
    y: Annotated[Numbers, Increasing]
    """The values of `up`."""


def flow(model: Model, **options: Any) -> xr.Dataset:
    """Return the velocity of two order parameters on a grid, and the fixed points among them."""
    return analyse(model, "flow", None, **options)


def residual_error(model: Model) -> xr.Dataset:
    """Return the limit of ``E_g`` at late times, for a constant learning rate.

    A perceptron needs the rule ``adatron``, ``cutoff`` or ``optimal``, or ``normalise``, or the
    Hebb rule with a constant decay. For a committee, the result is E_g at the stable fixed point
    that the student reaches from its start. If there is no such state, it is NaN, with a warning.
    """
    return analyse(model, "residual_error")


def offline(model: Model, t: ArrayLike | None = None, student: str | None = None) -> xr.Dataset:
    """Return the errors of a student that learns from all its examples at once.

    There are t N examples. If the model has a finite ``alpha``, there are alpha N at every t, and t
    may be left out.

    A perceptron's ``student`` is ``bayes`` (the default), ``gibbs`` or ``stability``, and gives
    ``E_g``. Under noise, the perceptron of maximum ``stability`` exists only up to the size
    ``attrs["capacity"]``, past which E_g is NaN.

    A committee's is the ``minimiser``: one linear unit that minimises a convex loss, summed over
    the examples, plus alpha gamma N Q/(2 eta). It gives ``E_g``, ``E_p``, ``E_tr``, ``Q``, ``R``,
    and ``E_class`` if the labels are classes.

    Raises:
        ValueError: The model is not supported, or the loss is not convex.
        SolverError: The minimiser could not be computed to its accuracy.
    """
    if t is None and isinstance(model, Phased) and model.restricted:
        t = dict(model)["alpha"]
    options: dict[str, Any] = {"t": t, "student": student}
    return analyse(model, "offline", **{k: v for k, v in options.items() if v is not None})


def optimal_schedule(
    model: Model,
    horizon: float,
    pieces: int = 40,
    highest: float | Mapping[str, float] | None = None,
    *,
    keys: str | Sequence[str] = "eta",
    lowest: float | Mapping[str, float] = 0,
    objective: str = "E_g",
    limits: Mapping[str, float] | None = None,
) -> xr.Dataset:
    """Return the schedules of ``keys`` that minimise ``objective`` at ``horizon``.

    The keys may be rates, decays, ``dropout``, ``task`` and ``mixture.weights``, on fresh examples.
    Each is constant on ``pieces`` equal intervals, and lies between ``lowest`` and ``highest``,
    which are numbers or mappings by key. By default the highest value is 10, or 0.9 for dropout.
    The objective is a formula of the quantities at the horizon.

    The result has each key at the start ``t`` of each interval; the two lists are called
    ``task_probability`` and ``cluster_probability``. It has the ``E_g`` and any other ``objective``
    that they reach, and the same for the best constants, as ``constant_eta``, ``constant_E_g`` and
    so on. The model's own values of the keys are ignored, and rates that are tied to eta follow its
    schedule. The search finds a local minimum. It warns if it did not converge, or if a rate
    reaches ``highest``. In a model, ``{"best_at": horizon}`` stands for a key's schedule.

    Raises:
        ValueError: The model is not supported, a key has no effect on the objective, or E_g falls
            below what can be resolved.
    """
    bounds = {"lowest": lowest, "highest": highest}
    options = {"horizon": horizon, "pieces": pieces, "keys": keys, "objective": objective}
    return analyse(model, SEARCH, limits, **options, **bounds)
