"""Choosing a quadrature for a model, and refining it until its result converges."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from learndyn import usercode
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.closed_forms import ClosedForms
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.field_model.averages import Averager, Unresolved
from learndyn.numerics.quadrature import label_shape, loss_shape
from learndyn.numerics.quadrature.joint import (
    Joint,
    integrand_of,
    is_smooth,
    last_default_level,
    needs_sobol,
    rough_label,
)
from learndyn.numerics.quadrature.nodes import SCRAMBLINGS
from learndyn.numerics.quadrature.pairwise import is_rough
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.numerics.quadrature.sections import unresolved_share
from learndyn.numerics.quadrature.two_slopes import pairwise_averager

Result = TypeVar("Result")

TOLERANCE, SAMPLED_TOLERANCE, ROUGH_TOLERANCE = 1e-4, 1e-3, 1e-2
"""The defaults on a grid, on Sobol points for a smooth loss, and on those for any other."""
MARGIN = 2
"""A numerical error is estimated as this many times the difference from a coarser result."""
SAFETY, MAX_UNRESOLVED = 2, 0.05
"""The error estimate adds SAFETY x `Unresolved.share`. A share above MAX_UNRESOLVED raises."""
MAX_LEVELS = 20
MAX_CACHED = 48
"""The most quadratures to cache. The runs of a simulation share them."""


def _uses_pairwise(model: FieldModel) -> bool:
    """Tell whether to use `Pairwise`. `Joint` is better for one teacher unit that is not smooth."""
    if not (model.pairwise and isinstance(model, Committee)):
        return False
    layers = layers_of(model, fast=True)
    own = layers.teacher is not layers.student and layers.teacher.g.given is not None
    line = rough_label(model) if own else None
    grid = label_shape.COARSE._replace(cuts=layers.teacher.breaks)
    return not line or (
        needs_sobol(model)
        and unresolved_share(line.section, line.mean, line.spread, grid)[0] < 1e-6
    )


def _new_averager(model: Any, rule: QuadratureRule | None) -> Averager:
    if rule is None:
        return ClosedForms(model)
    if _uses_pairwise(model):
        return pairwise_averager(model, layers_of(model, fast=True), rule)
    return Joint(model, rule)


def averager_of(model: FieldModel, rule: QuadratureRule | None) -> Averager:
    """Return the `Averager` for one phase of training; `ClosedForms` if ``rule`` is None."""
    cache: dict[tuple[int, QuadratureRule | None], Averager] = usercode.cached("quadratures", dict)
    key = id(model), rule  # the averages hold their model, so no other takes its id
    if (means := cache.get(key)) is None:
        if len(cache) >= MAX_CACHED:
            cache.clear()
        means = cache[key] = _new_averager(model, rule)
    return means


def needs_sobol_points(model: FieldModel) -> bool:
    """Tell whether the averages need Sobol points in any phase of training, or under `test`."""
    return any(not _uses_pairwise(each) and needs_sobol(each) for each in model.variants)


def default_tolerances(model: FieldModel) -> tuple[float, float]:
    """Return the relative error to aim at, and the largest that needs no warning."""
    if not needs_sobol_points(model):
        return TOLERANCE, TOLERANCE
    has_plateau = isinstance(model, Committee) and not model.clustered  # which magnifies errors
    smooth = not has_plateau and all(map(is_smooth, model.variants))
    return SAMPLED_TOLERANCE if smooth else ROUGH_TOLERANCE, ROUGH_TOLERANCE


def has_breaks(model: Committee) -> bool:
    """Tell whether an activation, the target or the loss has a kink or a jump, in one phase."""
    broken = (part.has_breaks for part in label_shape.label_parts(model) if model.target)
    return is_rough(layers_of(model, fast=True)) or loss_shape.is_rough(model) or any(broken)


def first_rule(model: FieldModel) -> QuadratureRule:
    """Return the coarsest quadrature rule, sized for the initial student and the teacher."""
    (values, fractions, _), components = model.bands, model.components
    squares = np.dot(values, fractions) * np.diag(model.first_Q)
    widest, shifts = squares.max() * max(each.scale for each in components) ** 2, [model.bias0]
    if isinstance(model, Committee):
        shifts.append(model.teacher_bias)
    if reads_teacher(model):
        widest = max(widest, label_shape.teacher_covariance(model).max())
        means = [row for each in components for row in each.means]
        shifts.append(np.dot(means, model.task_overlaps) if means else 0)
    shift = max(float(np.abs(each).max()) for each in shifts)
    return QuadratureRule(
        0, max(float(widest), 1e-200) ** 0.5, shift, shortest=float(squares.min() ** 0.5)
    )


def reads_teacher(model: FieldModel) -> bool:
    """Tell whether the averages run over any field y."""
    pairwise = any(each.pairwise for each in model.variants)
    return pairwise or any(integrand_of(each).y for each in model.variants)


def widened(rule: QuadratureRule, C: Array, bias: Array) -> QuadratureRule:
    """Return the quadrature rule, extended to cover fields with these covariances and biases."""
    spreads = np.sqrt(np.abs(np.diagonal(C, axis1=-2, axis2=-1)))
    return replace(
        rule,
        spread=max(rule.spread, spreads.max()),
        shift=max(rule.shift, np.abs(bias).max()),
        shortest=min(rule.shortest, spreads[..., : bias.shape[-1]].min()),
    )


def rounded(rule: QuadratureRule, C: Array, bias: Array) -> QuadratureRule:
    """Return a `widened` rule that similar students share, with its nodes and search for kinks."""
    rule = widened(rule, C, bias)
    return replace(
        rule,
        spread=2 ** (math.ceil(4 * math.log2(rule.spread)) / 4),
        shift=math.ceil(4 * rule.shift) / 4,
        shortest=rule.shortest and 2.0 ** math.floor(math.log2(rule.shortest)),
    )


def _unresolved(model: FieldModel, rule: QuadratureRule) -> Unresolved:
    found = (averager_of(stage, rule).unresolved() for stage in model.variants)
    return max(found, key=lambda each: each.share)


def unresolved_share_of(model: FieldModel, rule: QuadratureRule) -> float:
    """Return a rule's relative error at narrow peaks and steps. Raise if it is too large."""
    share, error = _unresolved(model, rule)
    if error and share > MAX_UNRESOLVED:
        raise error
    return SAFETY * share


def starting_rule(
    model: FieldModel, rule: QuadratureRule, enough: float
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


def _is_finer(model: FieldModel, rule: QuadratureRule, than: QuadratureRule, by: float) -> bool:
    return any(averager_of(m, rule).step < by * averager_of(m, than).step for m in model.variants)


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
    model: FieldModel,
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
    goal, allowed = (tolerance, tolerance) if tolerance else default_tolerances(model)
    last = last_default_level(model) if sobol and not tolerance else math.inf
    rule, unresolved = starting_rule(model, rule, allowed / 2)
    goal = max(goal, 2 * unresolved)
    result = compute(replace(rule, level=1, scrambling=0) if sobol else rule)
    if _is_finer(model, widen(rule, result), rule, 0.8):  # it was too coarse to judge the next by
        rule = widen(rule, result)
        result = compute(rule)
    while True:
        before, rule = result, replace(widen(rule, result), level=rule.level + 1)
        finer = replace(rule, level=rule.level + 1)
        is_last = rule.level >= last or not _is_finer(model, finer, rule, 0.85)
        parts = [compute(replace(rule, scrambling=part)) for part in range(SCRAMBLINGS * sobol)]
        if parts and not is_last and error(parts[0], parts[1:]) > 2 * goal:
            continue  # all the sets together would miss it too
        result, controls = compute(rule), parts or [before]
        unresolved = SAFETY * _unresolved(model, rule).share
        found = error(result, controls) + unresolved
        if found <= goal or is_last:
            unresolved_share_of(model, rule)
            return Refined(result, rule, controls, found, unresolved, allowed)
