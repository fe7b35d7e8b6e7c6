"""A search for fixed points, from starts with every number of specialised units."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from learndyn.components.arrays import Array
from learndyn.components.committee.overlaps import Overlaps
from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.theory.committee import plateau
from learndyn.theory.committee.relaxation import solution
from learndyn.theory.committee.stationary import portrait, settle


def run(model: Committee) -> xr.Dataset:
    """Return the fixed points along ``point``, by rising E_g, each once up to renumbering."""
    states = [settle(model, start) for start in _starts(model)]
    if model.K > 1:
        states += [plateau.find(model, students) for students in ("identical", "distinct")]
    found: list[Overlaps] = []
    for state in filter(None, states):
        if not any(np.allclose(_marks(state), _marks(old), atol=1e-6) for old in found):
            found.append(state)
    if not found:
        raise SolverError(f"found no fixed point at eta = {model.timeline.eta.at(0):g}")
    points = xr.concat([portrait(model, state) for state in found], "point", data_vars="all")
    points = points.sortby("E_g")
    return points.assign(lowest_E_g=points.E_g.min(), highest_E_g=points.E_g.max())


def _marks(state: Overlaps) -> Array:
    """Return numbers that do not change when units are renumbered or reversed."""
    return np.concatenate([np.sort(np.abs(part), axis=None) for part in state])


def _starts(model: Committee) -> Iterator[Overlaps]:
    first, T = Overlaps.first(model), np.array(model.teacher_overlaps)
    yield first
    if (perfect := solution(model)) is not None:
        yield perfect[1]
    for specialised in range(1, min(model.K, model.M) + 1):
        G = np.eye(model.K, model.M) * (np.arange(model.K) < specialised)[:, None]
        G *= np.where(np.outer(first.w, model.teacher_weights) < 0, -1, 1)
        rest = np.arange(model.K) >= specialised
        outside = [np.eye(model.K)]
        if rest.sum() > 1:
            outside.append(np.where(np.outer(rest, rest), 1, np.eye(model.K)))
        for P in outside:
            Q = G @ T @ G.T + 0.1 * P
            yield Overlaps((Q + Q.T) / 2, G @ T, first.w)
