"""A simulated student's errors on new inputs, by closed forms or quadrature, and their accuracy."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.field_model import sampled
from learndyn.numerics.field_model.errors import Errors, History, errors, extent
from learndyn.numerics.field_model.overlaps import ROUNDING
from learndyn.numerics.quadrature import refinement
from learndyn.numerics.quadrature.joint import Joint, integrand_of, is_smooth, needs_sobol
from learndyn.numerics.quadrature.nodes import SCRAMBLINGS
from learndyn.numerics.quadrature.resolution import FINER, QuadratureRule
from learndyn.simulators.plan import Plan
from learndyn.simulators.training import CHUNK

SMOOTH, ROUGH = 1e-3, 1e-2
"""The relative quadrature error allowed in E_g; ROUGH with a kink, a jump or Sobol points."""
FINEST = 1e-5
"""A smooth integrand gets the tolerance 2/N, like the finite-size effect, but at least this."""
SMALLEST = 1e-6
"""An E_g below this fraction of the terms that cancel in it is given an absolute tolerance."""
RARE_EVENTS = 0.1
"""The relative error allowed with clusters or any loss, where E_g may come from rare inputs."""


class Measured(NamedTuple):
    """One run's errors (E_g and so on), and the quadrature rule that computed them."""

    variables: dict[str, Array]
    """E_g, E_p, E_tr and any other means, each with its numerical error, ``NAME_error``."""
    resolved: NDArray[np.bool_]
    """A mask of the times at which E_g exceeds its rounding error."""
    rule: QuadratureRule | None
    warning: str


def _has_closed_forms(model: FieldModel) -> bool:
    return all(stage.has_closed_forms for _, stage in model.stages)


def _in_chunks(model: FieldModel, history: History, rule: QuadratureRule | None) -> Errors:
    size = 1 + CHUNK // (history.C[0].size * len(model.components))
    parts = [
        errors(model, history.at(slice(start, start + size)), rule)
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


def _sizes(values: Array, scales: Array | float) -> Array:
    """Return the divisors of relative errors: each value, or the largest if some are negative."""
    least = SMALLEST * scales if values.min() >= 0 else np.abs(values).max()
    return np.maximum(np.abs(values), least).clip(1e-300)


def _relative_error(found: Errors, controls: Sequence[Errors]) -> float:
    """Return the largest relative difference of a mean loss from the coarser ``controls``."""
    gaps = _gaps(found, controls)
    names = gaps.keys() - {"E_cluster"}  # one cluster's loss can be negligible
    return float(
        np.max([np.max(gaps[k] / _sizes(found.values[k], found.scales[k])) for k in names])
    )


def _first_rule(model: FieldModel) -> QuadratureRule:
    return replace(refinement.first_rule(model), slopes=False)


class _Estimate(NamedTuple):
    found: Errors
    gaps: dict[str, Array]
    rule: QuadratureRule | None = None
    unresolved: float = 0.0
    converged: bool = True


def _on_grids(model: FieldModel, N: int, history: History, rule: QuadratureRule) -> _Estimate:
    """Return the errors from ever finer quadratures.

    A grid over all fields at once is expensive, so it starts coarse, with nodes about 1 apart.
    """
    means = [refinement.averager_of(variant, rule) for variant in model.variants]
    smooth = all(each.smooth for each in means)
    lattice = smooth and all(isinstance(each, Joint) for each in means)
    coarsest = -2 - min(int(math.log(max(rule.spread, 1), 1 / FINER)), 2)
    allowed = SMOOTH if smooth else ROUGH
    found = refinement.refine(
        model,
        lambda rule: _in_chunks(model, history, rule),
        _relative_error,
        tolerance=min(max(2 / N, FINEST), allowed) if smooth else allowed,
        rule=replace(rule, level=coarsest if lattice else 0),
    )
    gaps, unresolved = _gaps(found.result, found.controls), found.unresolved + 9 * ROUNDING
    return _Estimate(found.result, gaps, found.rule, unresolved, found.error <= allowed)


def _is_general(model: FieldModel) -> bool:
    return model.clustered or model.network == "learner"


def _on_sobol_points(
    model: FieldModel, N: int, history: History, rule: QuadratureRule
) -> _Estimate:
    """Return the errors by sets of Sobol points, with more points at the times that need them."""
    rule, shapes = replace(rule, sobol=True), dict[str, Any]()

    def by_set(level: int, times: Mask) -> Array:
        rules = (replace(rule, level=level, scrambling=part) for part in range(SCRAMBLINGS))
        sets = [_in_chunks(model, history.at(times), each) for each in rules]
        shapes.update({name: values.shape[1:] for name, values in sets[0].values.items()})
        return np.array(
            [np.column_stack([*one.values.values(), *one.scales.values()]) for one in sets]
        )

    def named(columns: Array) -> dict[str, Array]:
        parts = np.split(
            columns, np.cumsum([math.prod(shape) for shape in shapes.values()]), axis=1
        )
        return {
            name: part.reshape(-1, *shapes[name]) for name, part in zip(shapes, parts, strict=False)
        }

    goal = min(max(5 / N, SMOOTH), ROUGH) if all(map(is_smooth, model.variants)) else ROUGH
    means, gaps, level = sampled.refined(
        model, len(history.t), by_set, lambda E_g: goal * _sizes(E_g, 0.0), first=0
    )
    found, rule = (
        Errors(*map(named, np.split(means, 2, axis=1))),
        replace(rule, level=max(level, 1)),
    )
    unresolved = refinement.unresolved_share_of(model, rule) + 9 * ROUNDING
    error = float(np.max(gaps[:, 0] / _sizes(means[:, 0], found.scales["E_g"]))) + unresolved
    return _Estimate(
        found,
        named(gaps),
        rule,
        unresolved,
        error <= (RARE_EVENTS if _is_general(model) else ROUGH),
    )


def _suits_sobol_points(model: FieldModel) -> bool:
    """Tell whether Sobol points are needed, or are cheaper than a grid in many fields."""
    if model.pairwise:
        return False
    return needs_sobol(model) or (_is_general(model) and len(integrand_of(model).read) > 2)


def measure(plan: Plan, history: History) -> Measured:
    """Return one run's errors, by closed forms or by a quadrature chosen for it alone."""
    model = plan.model.by_descent
    if _has_closed_forms(model):
        found = _in_chunks(model, history, None)
        estimate = _Estimate(found, _gaps(found, [found]))
    else:
        method = _on_sobol_points if all(map(_suits_sobol_points, model.variants)) else _on_grids
        rule = refinement.rounded(_first_rule(model), *extent(model, history))
        estimate = method(model, plan.N, history, rule)
    (values, scales), floor = estimate.found, ROUNDING + estimate.unresolved
    bounds = {f"{name}_error": gap + floor * scales[name] for name, gap in estimate.gaps.items()}
    others, warning = sampled.sampled(model, history, 2 * ROUGH)
    if not estimate.converged:
        warning = (
            "the quadrature that measures the simulation did not reach its tolerance: see E_g_error"
        )
    resolved = values["E_g"] > ROUNDING * scales["E_g"]
    return Measured(values | bounds | others, resolved, estimate.rule, warning)


def generalisation_error(plan: Plan, history: History, rule: QuadratureRule | None) -> Array:
    """Return E_g at further times of a run, with the quadrature rule that `measure` chose."""
    model = plan.model.by_descent
    rule = rule and refinement.widened(rule, *extent(model, history))
    return _in_chunks(model, history, rule).values["E_g"]


def check_averages(plan: Plan) -> None:
    """Compile the user's functions up front, and raise FunctionError if one cannot be averaged."""
    model = plan.model.by_descent
    if not _has_closed_forms(model):
        refinement.starting_rule(model, _first_rule(model), ROUGH)
    sampled.check_measures(model)
