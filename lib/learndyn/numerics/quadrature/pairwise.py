"""The quadrature for a sum of units with the square or correlation loss, through `mehler`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.committee.closed_forms import squared_sum
from learndyn.numerics.committee.layers import Layers
from learndyn.numerics.field_model.averages import Averager, Fields, Losses, Unresolved
from learndyn.numerics.learner import Averages
from learndyn.numerics.quadrature import label_shape, mehler
from learndyn.numerics.quadrature.lines import Activation, gauss_hermite, tabulated, trapezoid
from learndyn.numerics.quadrature.resolution import (
    FINER,
    QuadratureRule,
    extrapolated,
    unresolved_along,
    unresolved_in_unit,
)
from learndyn.numerics.quadrature.sections import Grid

FIRST_STEP, LEAST_STEP = 0.5, 0.06
STEP_TOLERANCES = 1e-8, 1e-10, 1e-11, 1e-12, 1e-13
"""The ODE solver's tolerance per level of refinement, so that its error shows between levels."""
LAST_ROUGH_LEVEL = 3
"""The last level of refinement if g has a kink. Each costs four times the one before."""


def is_rough(layers: Layers) -> bool:
    """Tell whether an activation has a kink or a jump."""
    return bool(len(layers.student.breaks) + len(layers.teacher.breaks))


def _rules(layers: Layers, step: float, radius: float, level: int) -> tuple[Any, ...]:
    """Return the five 1-D quadrature rules of a `mehler.Plan`, and its table spacing."""
    if layers.student.degree and layers.teacher.degree:
        degree = max(layers.student.degree, layers.teacher.degree)
        one, outer = gauss_hermite(degree + 1, degree + 1), gauss_hermite(2 * degree, 0)
        return one, one, one, outer, outer, 0.0
    # The coefficients of a kink fall only as a power, and He_p needs steps below pi/sqrt(p).
    terms = math.ceil(min(12 / step**2 * (10 if is_rough(layers) else 1), 8000))
    whole = trapezoid(math.pi / (math.sqrt(terms) + 4), radius * math.sqrt(2), terms)
    if is_rough(layers):
        # The inner series' error falls as terms^-1.5, so levels must differ enough to bound it.
        inner = trapezoid(step, radius + 0.5, math.ceil(9 / step / FINER ** max(level, 0)))
        single, outer = trapezoid(step / 3, radius, 0), trapezoid(step, radius, 0)
        return whole, inner, inner, single, outer, step / 4
    # These proportions give the parts of the error of W about one size, for tanh. W_ii leaves more
    # of each field to its series than W_ik does, and has few nodes, so it gets more terms.
    # Multiples of four fill whole vector instructions.
    deep, inner = (
        trapezoid(min(1.5 * step, math.pi / (math.sqrt(terms) + 3)), radius + 0.5, terms)
        for terms in (4 * math.ceil(2.5 / step**2), 4 * math.ceil(3.5 / step))
    )
    single, outer = trapezoid(0.8 * step, radius, 0), trapezoid(1.15 * step, radius, 0)
    return whole, tabulated(deep), tabulated(inner), single, outer, step / 3


class Pairwise(Averager):
    """Integrates two fields at a time, for any K and M, keeping every symmetry among the units."""

    def __init__(self, model: Committee, layers: Layers, rule: QuadratureRule) -> None:
        self.model, self.layers = model, layers
        self._bias = np.append(np.zeros(model.K), np.zeros(model.M) + model.teacher_bias)
        student, teacher = layers.student, layers.teacher
        if is_rough(layers):
            rule = replace(rule, level=min(rule.level, LAST_ROUGH_LEVEL))
        radius = max(
            unit.radius(rule.spread, rule.shift, power, rule.depth)
            for unit, power in ((student, 4), (teacher, 2))
        )
        self.step = rule.step(FIRST_STEP, LEAST_STEP * (2 if is_rough(layers) else 1))
        self._rule, self._radius = rule, radius
        smooth = STEP_TOLERANCES[
            min(2 * rule.effective_level + 1 if student.degree else rule.effective_level, 4)
        ]
        self.tolerance = 1e-6 / 3**rule.effective_level if is_rough(layers) else smooth
        self.accuracy = 1e-11 if is_rough(layers) else 100 * self.tolerance
        self.smooth = not is_rough(layers)
        self._plan = mehler.Plan(
            Activation(student.g.closure, student.breaks),
            Activation(teacher.g.closure, teacher.breaks),
            model.K,
            student is teacher,
            0 if model.loss == "square" else model.K,
            student.parity * (student.parity == teacher.parity),
            model.label_noise,
            *_rules(layers, self.step, radius, rule.effective_level),
        )

    def unresolved(self) -> Unresolved:
        grid, teacher = Grid(self.step, self._radius), self.layers.teacher
        found = [unresolved_in_unit(self.layers.student, self._rule, grid, self.model.clustered)]
        for unit in () if teacher.degree else label_shape.label_parts(self.model):
            assert isinstance(unit, label_shape.OneFieldLabel)
            cut = grid._replace(cuts=teacher.breaks)
            found.append(unresolved_along(unit.section, unit.mean, unit.spread, cut))
        return max(found, key=lambda each: each.share)

    def at(self, fields: Fields, noise: float, wanted: Mask) -> Averages:
        plan, b = self._plan._replace(noise=float(noise)), fields.mean[..., 0] + self._bias

        def at_interior(C: Array) -> Averages:
            (items, n), K = b.shape, plan.K
            shapes = (K, n), (K, K), (K,), (K,), (K, n), (K,)
            found = Averages(*(np.zeros((items, *shape)) for shape in shapes))
            mehler.fill_averages(plan, C, fields.u, b, wanted, found)
            for item in np.flatnonzero(
                np.isnan(found.D.sum(axis=(1, 2)) + found.W.sum(axis=(1, 2)))
            ):
                self._raise_for_nan(C[item], b[item])
            return found

        return extrapolated(at_interior, fields.C, self.model.K)

    def _raise_for_nan(self, C: Array, b: Array) -> None:
        """Raise FunctionError that names an activation, if it is NaN at a quadrature node."""
        for a, mean in enumerate(b):
            unit = self.layers.student if a < self.model.K else self.layers.teacher
            unit.g(mean + math.sqrt(max(C[a, a], 0)) * self._plan.whole.z[None], True)

    def errors(self, fields: Fields) -> Losses:
        C, u, b = fields.C, fields.u, fields.mean[..., 0] + self._bias
        terms, K = np.empty(C.shape), self.model.K
        mehler.fill_terms(self._plan, C, u, b, terms)
        for n in np.flatnonzero(np.isnan(terms).any(axis=(1, 2))):
            self._raise_for_nan(C[n], b[n])
        if self.model.loss == "square":
            return squared_sum(terms, self.model.label_noise)
        E_g = 2 * terms[:, :K, K:].sum(axis=(1, 2))
        return Losses(E_g, E_g, np.abs(terms).sum(axis=(1, 2)))
