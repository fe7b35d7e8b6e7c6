"""Analyses of both the perceptron and the committee. Each network declares what it supports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from learndyn.models.network import Model
from learndyn.runs.api import analyse
from learndyn.runs.searches import SEARCH

if TYPE_CHECKING:
    import xarray as xr


def residual_error(model: Model) -> xr.Dataset:
    """Return the limit of ``E_g`` at late times, for a constant learning rate.

    A perceptron needs the rule ``adatron``, ``cutoff`` or ``optimal``, or ``normalise``, or the
    Hebb rule with a constant decay. For a committee, the result is E_g at the stable fixed point
    that the student reaches from its start. If there is no such state, it is NaN, with a warning.
    """
    return analyse(model, "residual_error")


def optimal_schedule(
    model: Model,
    horizon: float,
    pieces: int = 40,
    highest: float = 10,
    *,
    limits: Mapping[str, float] | None = None,
) -> xr.Dataset:
    """Return the first layer's learning rate that minimises E_g at ``horizon``, on fresh examples.

    The rate is constant on each of ``pieces`` equal intervals, and at most ``highest``. The result
    has ``eta`` at the start ``t`` of each interval, and the ``E_g`` that it reaches. For comparison
    it has the best ``constant_eta`` and its ``constant_E_g``. The model's own eta is ignored, and
    rates that are tied to eta follow the schedule. The search finds a local minimum. It warns if it
    did not converge, or if a rate reaches ``highest``. In a model, ``eta={"best_at": horizon}``
    stands for this schedule.

    Raises:
        ValueError: The model is not supported, or E_g falls below what can be resolved.
    """
    return analyse(model, SEARCH, limits, horizon=horizon, pieces=pieces, highest=highest)
