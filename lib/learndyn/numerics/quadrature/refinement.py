"""Choosing a quadrature for a model, and refining it until its result converges."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from learndyn import usercode
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.averages import Averager, ClosedForms, Unresolved
from learndyn.numerics.committee.layers import Layers, layers_of
from learndyn.numerics.quadrature import label_shape
from learndyn.numerics.quadrature.joint import Joint, needs_sobol, rough_label
from learndyn.numerics.quadrature.nodes import SCRAMBLINGS
from learndyn.numerics.quadrature.pairwise import Pairwise, is_rough
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.numerics.quadrature.sections import unresolved_share

Result = TypeVar("Result")

TOLERANCE, SAMPLED_TOLERANCE = 1e-4, 1e-2
MARGIN = 2
"""A numerical error is estimated as this many times the difference from a coarser result."""
SAFETY, MAX_UNRESOLVED = 2, 0.05
"""The error estimate adds SAFETY x `Unresolved.share`. A share above MAX_UNRESOLVED raises."""
MAX_LEVELS = 20
MAX_CACHED = 48
"""The most quadratures to cache. The runs of a simulation share them."""


def _uses_pairwise(model: Committee, layers: Layers) -> bool:
    """Tell whether to use `Pairwise`. `Joint` is better for one teacher unit that is not smooth."""
    if not model.pairwise:
        return False
    own = layers.teacher is not layers.student and layers.teacher.g.given is not None
    line = rough_label(model, layers) if own else None
    grid = label_shape.COARSE._replace(cuts=layers.teacher.breaks)
    return not line or (
        needs_sobol(model, layers)
        and unresolved_share(line.section, line.mean, line.spread, grid)[0] < 1e-6
    )


def averager_of(model: Committee, rule: QuadratureRule | None) -> Averager:
    """Return the `Averager` for one phase of training; `ClosedForms` if ``rule`` is None."""
    if rule is None:
        return ClosedForms(model)
    cache: dict[tuple[int, QuadratureRule], Averager] = usercode.cached("quadratures", dict)
    key = id(model), rule  # the averages hold their model, so no other takes its id
    if (means := cache.get(key)) is None:
        if len(cache) >= MAX_CACHED:
            cache.clear()
        layers = layers_of(model, fast=True)
        means = cache[key] = (Pairwise if _uses_pairwise(model, layers) else Joint)(
            model, layers, rule
        )
    return means


def needs_sobol_points(model: Committee) -> bool:
    """Tell whether the averages need Sobol points in any phase of training."""
    stages = ((stage, layers_of(stage, fast=True)) for _, stage in model.stages)
    return any(not _uses_pairwise(*each) and needs_sobol(*each) for each in stages)


def has_breaks(model: Committee) -> bool:
    """Tell whether an activation, the target or the loss has a kink or a jump, in one phase."""
    layers = layers_of(model, fast=True)
    parts = label_shape.label_parts(model, layers) if layers.target else []
    broken = (part.has_breaks for part in parts)
    return is_rough(layers) or label_shape.loss_breaks(model, layers) or any(broken)


def first_rule(model: Committee) -> QuadratureRule:
    """Return the coarsest quadrature rule, sized for the initial student and the teacher."""
    values, fractions, _ = model.bands
    squares = np.dot(values, fractions) * np.diag(model.first_Q)
    widest = max(squares.max(), label_shape.teacher_covariance(model).max(), 1e-200)
    shift = np.abs(np.append(model.bias0, model.teacher_bias)).max()
    return QuadratureRule(0, float(widest**0.5), float(shift), shortest=float(squares.min() ** 0.5))


def widened(rule: QuadratureRule, C: Array, bias: Array) -> QuadratureRule:
    """Return the quadrature rule, extended to cover fields with these covariances and biases."""
    spreads = np.sqrt(np.abs(np.diagonal(C, axis1=-2, axis2=-1)))
    return replace(
        rule,
        spread=max(rule.spread, spreads.max()),
        shift=max(rule.shift, np.abs(bias).max()),
        shortest=min(rule.shortest, spreads[..., : bias.shape[-1]].min()),
    )


def _unresolved(model: Committee, rule: QuadratureRule) -> Unresolved:
    found = (averager_of(stage, rule).unresolved() for _, stage in model.stages)
    return max(found, key=lambda each: each.share)


def starting_rule(
    model: Committee, rule: QuadratureRule, enough: float
) -> tuple[QuadratureRule, float]:
    """Return the quadrature rule to start from, and the next finer rule's error at narrow peaks.

    That finer rule is the first whose relative error at narrow peaks and steps is at most
    ``enough``, or at most twice the least of any rule. Raise FunctionError if all miss too much.
    """
    found: list[tuple[QuadratureRule, Unresolved]] = []
    for level in range(rule.level, rule.level + MAX_LEVELS):
        coarse, fine = replace(rule, level=level), replace(rule, level=level + 1)
        if found and not _is_finer(model, fine, coarse, 0.85):
            break
        found.append((coarse, _unresolved(model, fine)))
        if SAFETY * found[-1][1].share <= enough:
            break
    least = min((each for _, each in found), key=lambda each: each.share)
    if least.error and not least.share <= MAX_UNRESOLVED:
        raise least.error
    allowed = max(2 * least.share, enough / SAFETY)
    return next((rule, SAFETY * each.share) for rule, each in found if each.share <= allowed)


def _is_finer(model: Committee, rule: QuadratureRule, than: QuadratureRule, by: float) -> bool:
    return any(averager_of(m, rule).step < by * averager_of(m, than).step for _, m in model.stages)


def gap(result: Array, controls: Sequence[Array]) -> Array:
    """Return each entry's error estimate: `MARGIN` times its rms difference from ``controls``.

    The controls are results of a coarser quadrature, or of single sets of Sobol points.
    """
    distances = []
    for other in controls:
        other = other if other.shape == result.shape else np.full(result.shape, np.inf)
        with np.errstate(invalid="ignore"):
            alike = (result == other) | (np.isnan(result) & np.isnan(other))
            distances.append(np.where(alike, 0, np.abs(result - other)))
    found = MARGIN * np.hypot.reduce(distances) / np.sqrt(len(controls))
    return np.where(np.isnan(found), np.inf, found)


class Refined(NamedTuple, Generic[Result]):
    """The finest result and its quadrature rule, coarser results, and the estimated error."""

    result: Result
    rule: QuadratureRule
    controls: list[Result]
    error: float
    unresolved: float
    """The part of the error from narrow peaks or steps, which comparing rules cannot reveal."""
    tolerance: float


def refine(
    model: Committee,
    compute: Callable[[QuadratureRule], Result],
    error: Callable[[Result, Sequence[Result]], float],
    *,
    tolerance: float | None = None,
    widen: Callable[[QuadratureRule, Result], QuadratureRule] = lambda rule, result: rule,
    rule: QuadratureRule | None = None,
) -> Refined[Result]:
    """Call ``compute`` with ever finer quadrature rules, and return the last result.

    Stop once ``error(result, coarser results)`` is within the tolerance, or no rule is finer.
    """
    sobol, rule = needs_sobol_points(model), rule or first_rule(model)
    tolerance = tolerance or (SAMPLED_TOLERANCE if sobol else TOLERANCE)
    rule, unresolved = starting_rule(model, rule, tolerance / 2)
    goal = max(tolerance, 2 * unresolved)
    result = compute(replace(rule, level=1, scrambling=0) if sobol else rule)
    if _is_finer(model, widen(rule, result), rule, 0.8):  # it was too coarse to judge the next by
        rule = widen(rule, result)
        result = compute(rule)
    found = Refined(result, rule, [], np.inf, 0.0, tolerance)
    while not found.error <= goal:
        rule = replace(widen(found.rule, found.result), level=found.rule.level + 1)
        if found.controls and not _is_finer(model, rule, found.rule, 0.85):
            break
        parts = [compute(replace(rule, scrambling=part)) for part in range(SCRAMBLINGS * sobol)]
        result, controls = compute(rule), parts or [found.result]
        unresolved = SAFETY * _unresolved(model, rule).share
        found = Refined(
            result, rule, controls, error(result, controls) + unresolved, unresolved, tolerance
        )
    if found.unresolved > SAFETY * MAX_UNRESOLVED and (
        cause := _unresolved(model, found.rule).error
    ):
        raise cause
    return found
