"""Analyses that both networks have. Each network declares what it covers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from learndyn.models.network import Model
from learndyn.runs.api import analyse
from learndyn.runs.searches import SEARCH

if TYPE_CHECKING:
    import xarray as xr


def residual_error(model: Model) -> xr.Dataset:
    """Return the limit of ``E_g`` at a constant rate.

    A perceptron's rule must be scale-free, or normalised, or Hebb's with a constant decay. For a
    committee it is the error at the stable state that the student reaches from its start, or NaN
    with a warning where there is none.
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
    """Return the first layer's rate that makes E_g least at ``horizon``, on fresh examples.

    It is constant on each of ``pieces`` equal stretches, and at most ``highest``. The result has
    ``eta`` at the start ``t`` of each stretch, and the ``E_g`` that it reaches; and the best
    ``constant_eta`` with its ``constant_E_g``. The model's own eta is ignored, and rates that are
    tied to it follow. The search is local. It warns if it did not converge, or sits on its bound.
    In a model, ``eta={"best_at": horizon}`` stands for this schedule.

    Raises:
        ValueError: The model is not covered, or E_g falls below what can be resolved.
    """
    return analyse(model, SEARCH, limits, horizon=horizon, pieces=pieces, highest=highest)
