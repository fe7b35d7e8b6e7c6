"""Whether a loss has kinks, poles or narrow peaks as a function of the fields, and how it grows.

For a committee these come from its activation and its loss. A `Learner`'s functions are examined
along each field, with the other arguments held at a few typical values.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.models.learner import Learner
from learndyn.numerics.any_loss import functions
from learndyn.numerics.any_loss.functions import LABEL, Placed, W, X, Y
from learndyn.numerics.committee.layers import layers_of, refuse_poles, too_fast
from learndyn.numerics.compiling.pointers import CompiledFunction
from learndyn.numerics.field_model.averages import Unresolved
from learndyn.numerics.field_model.labels import target_of
from learndyn.numerics.field_model.overlaps import Overlaps, joined
from learndyn.numerics.quadrature import breaks, label_shape
from learndyn.numerics.quadrature.integrand import Integrand
from learndyn.numerics.quadrature.label_shape import COARSE
from learndyn.numerics.quadrature.resolution import (
    QuadratureRule,
    unresolved_along,
    unresolved_in_unit,
)
from learndyn.numerics.quadrature.roughness import roughness
from learndyn.numerics.quadrature.sections import Grid, Section, resolve, unresolved_share

MOST_SECTIONS = 16
"""The most cross-sections of one Python function. Sampling each takes about 30 ms."""


def _sections_of(model: Learner, placed: Placed) -> list[Section]:
    """Return a user's function along each field, and along a noisy or continuous label."""
    (array, i, j), function = placed.reads.T, placed.function
    if function.given is None:
        return []
    Q, R, w, _ = Overlaps.initial(model)
    # The start is often special, as J = 0 is, so each argument is moved away from it.
    point = 0.3 + 0.6 * np.cos(2.4 * np.arange(len(array))) ** 2
    overlaps = np.hstack([Q + 0.5 * np.eye(model.K), R + 0.1])
    for a in np.flatnonzero(~np.isin(array, (X, Y, LABEL))).tolist():
        point[a] = w[i[a]] + point[a] / 4 if array[a] == W else overlaps[i[a], j[a]]
    varied = np.isin(array, (X, Y)) | ((array == LABEL) & bool(model.label_noise or model.target))
    sections = []
    for sign, extreme in (1, max), (-1, min):
        others = np.where(varied, sign * point, point).round(2)
        if model.cluster_labels:
            others[array == LABEL] = extreme(model.cluster_labels)
        for a in np.flatnonzero(varied).tolist():
            sections.append(Section(function, a, tuple(np.delete(others, a).tolist())))
    sections = list(dict.fromkeys(sections))
    return sections if function.given.formula else sections[:: 1 + len(sections) // MOST_SECTIONS]


def _sections(model: FieldModel) -> list[tuple[Section, float]]:
    """Return cross-sections of the user's loss and gradient, each with the spread to examine."""
    if isinstance(model, Learner):
        return [(s, 1.0) for each in functions.all_of(model) for s in _sections_of(model, each)]
    assert isinstance(model, Committee)
    if (loss := layers_of(model).loss).given is None:
        return []
    size = math.sqrt(label_shape.label_size(model)) or 1.0
    return [(Section(loss, 0, (sign * size,)), size) for sign in (-1, 1)]


@functools.lru_cache(maxsize=1024)
def _is_rough_along(section: Section) -> bool:
    """Tell whether a cross-section has a kink, a jump or a narrow peak. A pole is an error."""
    found = resolve(section, 0.0, 1.0).breaks
    refuse_poles(section, section.kinds(found, 1.0)[1])
    return bool(np.any(np.abs(found) < 30)) or unresolved_share(section, 0.0, 1.0, COARSE)[0] > 1e-9


def check_measure(model: Learner, name: str) -> None:
    """Raise FunctionError if the measure has a pole."""
    for section in _sections_of(model, functions.all_of(model, name)[0]):
        refuse_poles(section, section.kinds(section.features(0.0, 1.0)[0], 1.0)[1])


@functools.lru_cache(maxsize=16)
def _loss_breaks(loss: CompiledFunction, size: float) -> bool:
    return roughness(loss, size * np.eye(2), COARSE.step).broken


def is_rough(model: FieldModel) -> bool:
    """Tell whether the loss or its gradient, as a function of the fields, may not be smooth."""
    sections = _sections(model)
    if not isinstance(model, Committee):
        rough = [_is_rough_along(section) for section, _ in sections]
        return any(rough) or model.optimiser_name == "sign"
    layers = layers_of(model, fast=True)
    kinked = len(layers.student.breaks) or (sections and _loss_breaks(layers.loss, sections[0][1]))
    return bool(kinked) or not model.plain_gradient


def unresolved(
    model: FieldModel, rule: QuadratureRule, grid: Grid, lattice: bool
) -> Iterator[Unresolved]:
    """Yield the grid's relative error at the narrow peaks and steps of each function."""
    if is_committee := isinstance(model, Committee):
        yield unresolved_in_unit(layers_of(model, fast=True).student, rule, grid, model.clustered)
    for section, spread in _sections(model):
        if is_committee or _is_rough_along(section):
            spread = spread if is_committee else rule.spread
            cuts = () if lattice else section.features(0, spread)[0]
            slopes = rule.slopes and is_committee
            yield unresolved_along(section, 0, spread, grid._replace(cuts=cuts), slopes)


def cutoff_radius(integrand: Integrand, rule: QuadratureRule, own_panels: bool = False) -> float:
    """Return the |z| beyond which the label, the loss and the gradient are negligible.

    With ``own_panels`` the label's field has a quadrature of its own. Raise FunctionError if one of
    them gives NaN, or grows too fast to have a mean.
    """
    model, count, dimensions = integrand.model, len(integrand.x), len(integrand.read)
    rays = np.random.default_rng(0).standard_normal((dimensions, 32))
    rays = np.hstack([np.eye(dimensions)[:, -64:], np.ones((dimensions, 1)), rays])
    z = np.multiply.outer(
        np.hstack([rays, -rays]) / np.tile(np.hypot.reduce(rays), 2), breaks.RADII
    )
    spread = math.sqrt(label_shape.teacher_covariance(model).max(initial=0))
    h = np.vstack([rule.spread * z[:count] + rule.shift, spread * z[count:]])
    h[count:] += rule.shift * model.clustered
    radius, teacher = 0.0, target_of(model)
    if isinstance(model, Committee):
        layers = layers_of(model, fast=True)
        radius = layers.student.radius(rule.spread, rule.shift, 4, rule.depth)
        if not (teacher or model.cluster_labels):
            teacher = layers.teacher.g
            layers.teacher.radius(spread, rule.shift, 2, rule.depth)
    Q, R, w, _ = Overlaps.initial(model)
    overlaps = joined(Q, R[:, : model.M], np.reshape(model.task_overlaps, (model.M, model.M)))
    components = np.arange(z.shape[1]).repeat(z.shape[2]) % len(model.components)
    near = np.tile(breaks.RADII < 6, z.shape[1])
    with np.errstate(all="ignore"):
        found = integrand.at_points(
            h.reshape(dimensions, -1), components, np.atleast_2d(w)[0], overlaps, checked=near
        )
    value, step = integrand.functions
    for function, values, power in (
        (teacher, found.label, 2),
        (value, found.loss, 1),
        (step, found.gradient, 2),
    ):
        if function:
            if np.isinf(values[0]):
                raise function.error("is infinite at the start. Does it divide by a Q that is 0?")
            if (
                reach := breaks.radius(np.where(np.isnan(values), 0, values), power, rule.depth)
            ) is None:
                raise too_fast(function)
            radius = radius if own_panels and model.linear_in_label else max(radius, reach)
    return radius
