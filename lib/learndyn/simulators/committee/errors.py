"""A simulated committee's E_g, E_p and E_tr, by closed forms or quadrature, and their accuracy."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.errors import Errors, History, errors
from learndyn.numerics.committee.overlaps import ROUNDING
from learndyn.numerics.quadrature import refinement
from learndyn.numerics.quadrature.joint import Joint
from learndyn.numerics.quadrature.resolution import FINER, QuadratureRule
from learndyn.simulators.plan import Plan
from learndyn.simulators.training import CHUNK

SMOOTH, ROUGH = 1e-3, 1e-2
"""The relative quadrature error allowed in E_g; ROUGH with a kink, a jump or Sobol points."""
FINEST = 1e-5
"""A smooth integrand gets the tolerance 2/N, like the finite-size effect, but at least this."""
SMALLEST = 1e-6
"""An E_g below this fraction of the terms that cancel in it is given an absolute tolerance."""


class Measured(NamedTuple):
    """One run's errors (E_g and so on), and the quadrature rule that computed them."""

    variables: dict[str, Array]
    """E_g, E_p, E_tr and any E_task, each with a bound on its numerical error, ``NAME_error``."""
    resolved: NDArray[np.bool_]
    """A mask of the times at which E_g exceeds its rounding error."""
    rule: QuadratureRule | None
    warning: str


def _has_closed_forms(plan: Plan) -> bool:
    return all(stage.model.has_closed_forms for stage in plan.stages)


def _in_chunks(plan: Plan, history: History, rule: QuadratureRule | None) -> Errors:
    size = 1 + CHUNK // history.C[0].size
    parts = [
        errors(plan.model, history.at(slice(start, start + size)), rule)
        for start in range(0, len(history.t), size)
    ]
    return Errors(
        *(
            {name: np.concatenate([p[name] for p in each]) for name in each[0]}
            for each in zip(*parts, strict=True)
        )
    )


def _gaps(found: Errors, controls: Sequence[Errors]) -> dict[str, Array]:
    return {
        name: refinement.gap(values, [each.values[name] for each in controls])
        for name, values in found.values.items()
    }


def _relative_error(found: Errors, controls: Sequence[Errors]) -> float:
    """Return the largest relative numerical error of E_g and the other mean losses.

    The error is the difference from the coarser quadratures ``controls``. It is divided by each
    value, as suits logarithmic axes, or by the largest |value| if some are negative.
    """
    worst = []
    for name, gap in _gaps(found, controls).items():
        values = found.values[name]
        least = SMALLEST * found.scales[name] if values.min() >= 0 else np.abs(values).max()
        worst.append(np.max(gap / np.maximum(np.abs(values), least).clip(1e-300)))
    return float(np.max(worst))


def _first_rule(plan: Plan) -> QuadratureRule:
    return replace(refinement.first_rule(plan.model), slopes=False)


def _refined(plan: Plan, history: History) -> tuple[refinement.Refined[Errors], float]:
    """Return E_g, E_p and E_tr from ever finer quadratures, and the relative error allowed.

    A grid over all fields at once is expensive, so it starts coarse, with nodes about 1 apart.
    """
    model = plan.model
    rule = refinement.widened(_first_rule(plan), history.C, history.overlaps.bias)
    # Runs of similar size then share their nodes, and the search for the activation's kinks.
    rule = replace(
        rule,
        spread=2 ** (math.ceil(4 * math.log2(rule.spread)) / 4),
        shift=math.ceil(4 * rule.shift) / 4,
        shortest=rule.shortest and 2.0 ** math.floor(math.log2(rule.shortest)),
    )
    means = [refinement.averager_of(stage.model, rule) for stage in plan.stages]
    smooth = all(each.smooth for each in means)
    lattice = smooth and all(isinstance(each, Joint) for each in means)
    coarsest = -2 - min(int(math.log(max(rule.spread, 1), 1 / FINER)), 2)
    allowed = SMOOTH if smooth else ROUGH
    found = refinement.refine(
        model,
        lambda rule: _in_chunks(plan, history, rule),
        _relative_error,
        tolerance=min(max(2 / plan.N, FINEST), allowed) if smooth else allowed,
        rule=replace(rule, level=coarsest if lattice else 0),
    )
    return found, allowed


def measure(plan: Plan, history: History) -> Measured:
    """Return one run's E_g, E_p and E_tr, by closed forms or a quadrature chosen for it alone."""
    if _has_closed_forms(plan):
        found = _in_chunks(plan, history, None)
        gaps, floor, rule, warning = _gaps(found, [found]), ROUNDING, None, ""
    else:
        refined, allowed = _refined(plan, history)
        found, rule = refined.result, refined.rule
        gaps, floor = _gaps(found, refined.controls), 10 * ROUNDING + refined.unresolved
        warning = (refined.error > allowed) * (
            "the quadrature that measures the simulation did not reach its tolerance: see E_g_error"
        )
    bounds = {f"{name}_error": gap + floor * found.scales[name] for name, gap in gaps.items()}
    resolved = found.values["E_g"] > ROUNDING * found.scales["E_g"]
    return Measured(found.values | bounds, resolved, rule, warning)


def generalisation_error(plan: Plan, history: History, rule: QuadratureRule | None) -> Array:
    """Return E_g at further times of a run, with the quadrature rule that `measure` chose."""
    rule = rule and refinement.widened(rule, history.C, history.overlaps.bias)
    return _in_chunks(plan, history, rule).values["E_g"]


def check_averages(plan: Plan) -> None:
    """Compile the user's functions up front, and raise FunctionError if one cannot be averaged."""
    if not _has_closed_forms(plan):
        refinement.starting_rule(plan.model, _first_rule(plan), ROUGH)
