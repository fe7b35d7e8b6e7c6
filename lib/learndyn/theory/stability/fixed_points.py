"""A search for fixed points, from starts with every number of specialised units."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import properties_of
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.system import OdeSystem
from learndyn.theory.stability import plateau
from learndyn.theory.stability.relaxation import perfect_overlaps
from learndyn.theory.stability.stationary import converge, newton, require_smooth, stability


def run(model: Committee) -> xr.Dataset:
    """Return the fixed points in order of E_g. Those equal up to renumbering units appear once."""
    require_smooth(model, "fixed_points")
    names = "E_g lowest_E_g highest_E_g eigenvalues"
    found: list[OdeState] = []

    def compute(rule: QuadratureRule | None) -> error_estimates.Result:
        found[:] = _corrected(model, found, rule) or _search(model, rule)
        return _result(model, found, rule)

    return error_estimates.evaluate(model, compute, names)


def _corrected(
    model: Committee, states: list[OdeState], rule: QuadratureRule | None
) -> list[OdeState]:
    """Return the fixed points near those of a coarser rule; none if any of them is lost."""
    found = []
    for state in states:
        ode = OdeSystem.stages(model, state, rule)[0]
        if (y := newton(ode, ode.start, 1e-3)) is None:
            return []
        found.append(ode.state(y))
    return found


def _search(model: Committee, rule: QuadratureRule | None) -> list[OdeState]:
    states = [converge(model, OdeState.of(model, start), rule) for start in _starts(model)]
    if model.K > 1:
        states += [plateau.find(model, students, rule) for students in ("identical", "distinct")]
    found: list[OdeState] = []
    for state in filter(None, states):
        invariants = _invariants(state.overlaps)
        if not any(np.allclose(invariants, _invariants(old.overlaps), atol=1e-6) for old in found):
            found.append(state)
    if not found:
        raise SolverError(f"found no fixed point at eta = {model.timeline.eta.at(0):g}")
    return found


def _result(
    model: Committee, found: list[OdeState], rule: QuadratureRule | None
) -> error_estimates.Result:
    each = [stability(model, state, rule) for state in found]
    points = xr.concat([one.data for one in each], "point", data_vars="all").sortby("E_g")
    terms = np.array(max(float(one.scales["E_g"]) for one in each))
    return error_estimates.Result(
        points.assign(lowest_E_g=points.E_g.min(), highest_E_g=points.E_g.max()),
        np.array([one.C for one in each]),
        np.array([one.bias for one in each]),
        floor=each[0].floor,
        scales=dict.fromkeys(("E_g", "lowest_E_g", "highest_E_g"), terms),
    )


def _invariants(state: Overlaps) -> Array:
    """Return numbers that do not change when units are renumbered or negated."""
    return np.concatenate([np.sort(np.abs(part), axis=None) for part in state])


def _starts(model: Committee) -> Iterator[Overlaps]:
    first, T = Overlaps.initial(model), np.array(model.teacher_overlaps)
    yield first
    if not isinstance(perfect := perfect_overlaps(model), str):
        yield perfect[1]
    for specialised in range(1, min(model.K, model.M) + 1):
        G = np.eye(model.K, model.M) * (np.arange(model.K) < specialised)[:, None]
        if properties_of(model).parity < 0:
            G *= np.where(np.outer(first.w, model.teacher_weights) < 0, -1, 1)
        rest = np.arange(model.K) >= specialised
        outside = [np.eye(model.K)]
        if rest.sum() > 1:
            outside.append(np.where(np.outer(rest, rest), 1, np.eye(model.K)))
        for P in outside:
            Q = G @ T @ G.T + 0.1 * P
            yield first._replace(Q=(Q + Q.T) / 2, R=G @ T)
