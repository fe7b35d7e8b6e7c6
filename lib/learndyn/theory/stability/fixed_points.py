"""A search for fixed points, from starts with every number of specialised units."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import shape_of
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.quadrature.resolution import Rule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.state import State
from learndyn.theory.stability import plateau
from learndyn.theory.stability.relaxation import solution
from learndyn.theory.stability.stationary import need_smooth, portrait, settle


def run(model: Committee) -> xr.Dataset:
    """Return the fixed points along ``point``, by rising E_g, each once up to renumbering."""
    need_smooth(model, "fixed_points")
    names = "E_g lowest_E_g highest_E_g eigenvalues"
    return error_estimates.best(model, lambda rule: _search(model, rule), names)


def _search(model: Committee, rule: Rule | None) -> error_estimates.Found:
    states = [settle(model, State.of(model, start), rule) for start in _starts(model)]
    if model.K > 1:
        states += [plateau.find(model, students, rule) for students in ("identical", "distinct")]
    found: list[State] = []
    for state in filter(None, states):
        marks = _marks(state.overlaps)
        if not any(np.allclose(marks, _marks(old.overlaps), atol=1e-6) for old in found):
            found.append(state)
    if not found:
        raise SolverError(f"found no fixed point at eta = {model.timeline.eta.at(0):g}")
    each = [portrait(model, state, rule) for state in found]
    points = xr.concat([one.data for one in each], "point", data_vars="all").sortby("E_g")
    terms = np.array(max(float(one.scales["E_g"]) for one in each))
    return error_estimates.Found(
        points.assign(lowest_E_g=points.E_g.min(), highest_E_g=points.E_g.max()),
        np.array([one.C for one in each]),
        np.array([one.bias for one in each]),
        floor=each[0].floor,
        scales=dict.fromkeys(("E_g", "lowest_E_g", "highest_E_g"), terms),
    )


def _marks(state: Overlaps) -> Array:
    """Return numbers that do not change when units are renumbered or reversed."""
    return np.concatenate([np.sort(np.abs(part), axis=None) for part in state])


def _starts(model: Committee) -> Iterator[Overlaps]:
    first, T = Overlaps.initial(model), np.array(model.teacher_overlaps)
    yield first
    if not isinstance(perfect := solution(model), str):
        yield perfect[1]
    for specialised in range(1, min(model.K, model.M) + 1):
        G = np.eye(model.K, model.M) * (np.arange(model.K) < specialised)[:, None]
        if shape_of(model).parity < 0:
            G *= np.where(np.outer(first.w, model.teacher_weights) < 0, -1, 1)
        rest = np.arange(model.K) >= specialised
        outside = [np.eye(model.K)]
        if rest.sum() > 1:
            outside.append(np.where(np.outer(rest, rest), 1, np.eye(model.K)))
        for P in outside:
            Q = G @ T @ G.T + 0.1 * P
            yield first._replace(Q=(Q + Q.T) / 2, R=G @ T)
