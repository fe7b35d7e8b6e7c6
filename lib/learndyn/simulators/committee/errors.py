"""The errors of a simulated student, by closed forms or by quadrature, and how exact they are."""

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
from learndyn.numerics.quadrature.resolution import FINER, Rule
from learndyn.simulators.plan import Plan
from learndyn.simulators.training import CHUNK

SMOOTH, ROUGH = 1e-3, 1e-2
"""The relative error allowed in E_g; the latter with a kink, a jump or Sobol points."""
FINEST = 1e-5
"""A smooth rule aims at 2/N, which is how far a simulation is from the theory, down to this."""
SMALLEST = 1e-6
"""An E_g below this fraction of the terms that cancel in it is given an absolute tolerance."""


class Measured(NamedTuple):
    """One run's errors."""

    variables: dict[str, Array]
    """E_g, E_p, E_tr and any E_task, and a bound on the error of each as ``NAME_error``."""
    resolved: NDArray[np.bool_]
    """The times at which E_g stands out from rounding."""
    rule: Rule | None
    warning: str


def _has_closed_forms(plan: Plan) -> bool:
    return all(stage.model.has_closed_forms for stage in plan.stages)


def _in_chunks(plan: Plan, history: History, rule: Rule | None) -> Errors:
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
    """Return the largest relative difference from the results of the other quadrature rules.

    Errors are drawn on logarithmic axes, so it is relative to each value, unless some are negative.
    """
    worst = []
    for name, gap in _gaps(found, controls).items():
        values = found.values[name]
        least = SMALLEST * found.scales[name] if values.min() >= 0 else np.abs(values).max()
        worst.append(np.max(gap / np.maximum(np.abs(values), least).clip(1e-300)))
    return float(np.max(worst))


def _first_rule(plan: Plan) -> Rule:
    return replace(refinement.first_rule(plan.model), slopes=False)


def _refined(plan: Plan, history: History) -> tuple[refinement.Refined[Errors], float]:
    """Return the errors by a rule that is fine enough, and the relative error that is allowed.

    A lattice in all fields is expensive, so it starts with a step of about 1.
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
    """Measure one run. The quadrature rule is chosen for it alone, so other runs have no effect."""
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


def generalisation_error(plan: Plan, history: History, rule: Rule | None) -> Array:
    """Return E_g at further times of a run, with the quadrature rule that `measure` chose."""
    rule = rule and refinement.widened(rule, history.C, history.overlaps.bias)
    return _in_chunks(plan, history, rule).values["E_g"]


def check_averages(plan: Plan) -> None:
    """Compile the user's functions and refuse any that cannot be averaged, before a run starts."""
    if not _has_closed_forms(plan):
        refinement.starting_rule(plan.model, _first_rule(plan), ROUGH)
