"""Gaussian averages for any target function or loss, over all the fields that it reads at once."""

import functools
import math
from dataclasses import replace

import numpy as np

from learndyn import usercode
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.models.learner import Learner
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.field_model.averages import Averager, Fields, Losses, Unresolved
from learndyn.numerics.learner import Averages
from learndyn.numerics.quadrature import label_shape, loss_shape, nodes
from learndyn.numerics.quadrature.integrand import Integrand, Nodes
from learndyn.numerics.quadrature.label_shape import MultiFieldLabel, OneFieldLabel
from learndyn.numerics.quadrature.nodes import SCRAMBLINGS
from learndyn.numerics.quadrature.resolution import QuadratureRule, regression, unresolved_along
from learndyn.numerics.quadrature.sections import Grid, too_narrow

LATTICE_DIMENSIONS, MAX_NODES = 4, 3e6
FIRST_POINTS, LAST_LEVEL = 2**10, 3
"""Refinement level 1 has FIRST_POINTS Sobol points, and each level 4 times as many as the last."""
MOST_POINTS = 2**20


def integrand_of(model: FieldModel, measure: str | None = None) -> Integrand:
    """Return the `Integrand` for one phase of training. The result is cached."""
    # The integrand holds its model, so no other takes that id.
    return usercode.cached((Integrand, id(model), measure), lambda: Integrand(model, measure))


def sobol_count(level: int, dimensions: int) -> int:
    """Return the number of Sobol points in each set, before they are mirrored."""
    return max(FIRST_POINTS * 4 ** max(level, 0) // 4, 2 ** (4 * dimensions).bit_length())


def last_default_level(model: FieldModel) -> int:
    """Return the finest level whose points, over all sets and clusters, are within MOST_POINTS."""
    points = 2 * SCRAMBLINGS * len(model.components) if model.clustered else 0
    return max(
        n for n in range(1, LAST_LEVEL + 1) if n == 1 or points * sobol_count(n, 1) <= MOST_POINTS
    )


def _noisy(model: FieldModel) -> bool:
    """Tell whether to integrate over the label noise: if the gradient is not linear in it."""
    return bool(model.label_noise) and not model.linear_in_label


def rough_label(model: FieldModel) -> OneFieldLabel | None:
    """Return the label if it depends on one field of mean 0, and has a kink, jump or peak."""
    match label_shape.label_parts(model):
        case [OneFieldLabel() as only] if only.rough and not model.clustered:
            return only if only.field in integrand_of(model).y else None
    return None


def is_smooth(model: FieldModel) -> bool:
    """Tell whether the label and the loss have no kink, jump or narrow peak."""
    rough = any(part.rough for part in label_shape.label_parts(model))
    return not (loss_shape.is_rough(model) or rough)


def needs_sobol(model: FieldModel) -> bool:
    """Tell whether kinks, jumps or too many fields rule out the trapezoid rule for `Joint`."""
    dimensions = len(integrand_of(model).read) + _noisy(model)
    if rough_label(model):
        return dimensions >= LATTICE_DIMENSIONS or loss_shape.is_rough(model)
    in_python = isinstance(model, Learner) and any(
        not f.formula for key, f in model.functions() if key[0] != "measure"
    )
    return not is_smooth(model) or dimensions + (model.clustered or in_python) > LATTICE_DIMENSIONS


class Joint(Averager):
    """Integrates over all fields at once, by the trapezoid rule or with Sobol points.

    Sobol points are used in more than four dimensions, or with a kink; and in four if clusters or a
    Python loss would make a grid slow. If the
    label depends on one field and has a kink, jump or narrow peak, that field gets Gauss-Legendre
    panels of its own.
    """

    def __init__(self, model: FieldModel, rule: QuadratureRule) -> None:
        self.model, self._rule, self._line = model, rule, rough_label(model)
        self._integrand = integrand_of(model)
        self._dimensions = dimensions = len(self._integrand.read) + _noisy(model)
        self.smooth = not (rule.sobol or needs_sobol(model))
        if self.smooth:
            linear = isinstance(model, Committee) and model.linear_in_label
            if linear and layers_of(model).student.degree:  # type: ignore[arg-type]
                rule = replace(rule, spread=math.sqrt(label_shape.teacher_covariance(model).max()))
            volume = math.pi ** (dimensions / 2) / math.gamma(dimensions / 2 + 1)
            most = MAX_NODES / (10 if self._line else 1)
            finest = self._radius * (volume / most) ** (1 / dimensions)
            self.step = rule.step(0.55, max(finest, 0.01))
            self.tolerance = 1e-6 / 10 ** min(rule.effective_level, 6)
        else:
            level = min(rule.level, LAST_LEVEL)
            self._count = sobol_count(level, dimensions)
            self.step, self.tolerance = 0.5**level, 2e-4 / 4**level
        self.accuracy = 100 * self.tolerance * self.smooth

    @functools.cached_property
    def _radius(self) -> float:
        return loss_shape.cutoff_radius(self._integrand, self._rule, bool(self._line))

    @functools.cached_property
    def _nodes(self) -> Nodes:
        """The quadrature nodes, with rows for z_x, z_y and any label noise; and their weights."""
        K, rule, dimensions = len(self._integrand.x), self._rule, self._dimensions
        if self._line and self.smooth:
            first = nodes.along(
                self._line, 4 * self.step, 8 + min(rule.effective_level, 8), rule.depth
            )
            return nodes.product(K, first, nodes.lattice(dimensions - 1, self.step, self._radius))
        if self.smooth:
            return nodes.lattice(dimensions, self.step, self._radius)
        parts = []
        for part in range(SCRAMBLINGS) if rule.scrambling is None else [rule.scrambling]:
            if self._line:  # a width for each scrambling, so that their spread shows this error too
                first = nodes.along(self._line, 0.4 + 0.03 * part, 8, 15)
                parts.append(nodes.sobol_beside(K, first, dimensions, self._count, part))
            else:
                parts.append(nodes.sobol(K, dimensions, self._count, part, self.model.clustered))
        z, weights = map(np.hstack, zip(*parts, strict=True))
        return z, weights / len(parts)

    def unresolved(self) -> Unresolved:
        return self._unresolved

    @functools.cached_property
    def _unresolved(self) -> Unresolved:
        grid, rare = Grid(self.step, self._radius), 1.0
        if not self.smooth:  # n points are sure to meet only what has a probability above 3/n
            grid, rare = Grid(16 / self._count, 3.0), 3 / (SCRAMBLINGS * self._count)
        found = [Unresolved(), *loss_shape.unresolved(self.model, self._rule, grid, self.smooth)]
        for part in label_shape.label_parts(self.model):
            if isinstance(part, MultiFieldLabel):
                rough = part.at(self.step if self.smooth else label_shape.COARSE.step)
                found.append(
                    Unresolved(rough.share(part.mean_square, rare), too_narrow(part.target))
                )
            elif part is self._line:
                found.append(Unresolved(part.panels.blurred, too_narrow(part.section.function)))
            else:
                cut = grid._replace(cuts=part.panels.breaks)
                found.append(unresolved_along(part.section, part.mean, part.spread, cut))
        return max(found, key=lambda each: each.share)

    def _aligned(self, fields: Fields) -> tuple[Nodes, Array | None]:
        """Return the nodes, and axes for z_y whose first gives the field of a rough label.

        That field then takes the values of its panels. It has the same variance in every item.
        """
        (z, weights), line, integrand = self._nodes, self._line, self._integrand
        if not line:
            return (np.ascontiguousarray(z), weights), None
        K = len(integrand.x)
        along = regression(integrand.covariance(fields)[:1], K)[0][0, integrand.y.index(line.field)]
        if not (spread := np.linalg.norm(along)):
            return (np.ascontiguousarray(z), weights), None
        if abs(spread / line.spread - 1) > 1e-14:
            z, before = z.copy(), z[K]
            z[K] *= line.spread / spread
            weights = weights * np.exp((before**2 - z[K] ** 2) / 2) * (line.spread / spread)
        axes = np.linalg.qr(along[:, None], "complete")[0]
        axes[:, 0] = along / spread
        return (np.ascontiguousarray(z), weights), axes

    def at(self, fields: Fields, noise: float, wanted: Mask) -> Averages:
        if noise and not (self.model.label_noise or self.model.linear_in_label):
            raise ValueError("these nodes were made for a model without label noise")
        nodes, axes = self._aligned(fields)
        return self._integrand.averages(fields, nodes, float(noise), axes)

    def errors(self, fields: Fields) -> Losses:
        nodes, axes = self._aligned(fields)
        E_g, E_p, terms = self._integrand.losses(fields, [nodes], axes)[0].T
        if not _noisy(self.model):
            E_p = E_g + self.model.label_noise**2 / 2 * (self.model.loss == "square")
        return Losses(E_g, E_p, terms)
