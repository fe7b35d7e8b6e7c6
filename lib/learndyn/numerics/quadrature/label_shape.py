"""The size of a model's label, and whether it has kinks, jumps or narrow peaks."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import layers_of, refuse_poles
from learndyn.numerics.compiling.pointers import CompiledFunction
from learndyn.numerics.field_model import labels
from learndyn.numerics.quadrature import breaks
from learndyn.numerics.quadrature.roughness import Roughness, roughness
from learndyn.numerics.quadrature.sections import Grid, Panels, Section, resolve, unresolved_share

COARSE = Grid(step=0.2, radius=breaks.FARTHEST)
"""A label counts as rough if it has a peak or step too narrow for this grid."""


@dataclass(frozen=True, eq=False)
class OneFieldLabel:
    """A label that is a function of one of the teacher's fields."""

    field: int
    section: Section
    mean: float
    spread: float

    @property
    def panels(self) -> Panels:
        return resolve(self.section, self.mean, self.spread)

    @property
    def has_breaks(self) -> bool:
        return len(self.panels.breaks) > 0

    @functools.cached_property
    def rough(self) -> bool:
        """Whether the label has a kink, a jump, or a narrow peak or step. A pole is an error."""
        section, mean, spread = self.section, self.mean, self.spread
        refuse_poles(section, section.kinds(self.panels.breaks, spread)[1])
        return self.has_breaks or unresolved_share(section, mean, spread, COARSE)[0] > 1e-9


@dataclass(frozen=True, eq=False)
class MultiFieldLabel:
    """A user's target function of several teacher fields y = root z, for unit Gaussians z."""

    target: CompiledFunction
    root: Array

    @functools.lru_cache(maxsize=64)  # noqa: B019
    def at(self, step: float) -> Roughness:
        return roughness(self.target, self.root, step)

    @functools.cached_property
    def mean_square(self) -> float:
        """A Monte Carlo estimate of <label^2>, which misses rare values."""
        z = np.random.default_rng(0).standard_normal((self.root.shape[1], 2**15))
        return float(np.mean(self.target(self.root @ z)[0] ** 2))

    @property
    def has_breaks(self) -> bool:
        return self.at(COARSE.step).broken

    @functools.cached_property
    def rough(self) -> bool:
        """Whether the label has a kink, a jump, or narrow peaks that affect its average."""
        if not self.has_breaks:
            return self.at(COARSE.step).share(self.mean_square) > 1e-4
        point = self.root @ np.random.default_rng(0).standard_normal(self.root.shape[1])
        for n, spread in enumerate(np.hypot.reduce(self.root, axis=1)):
            section = Section(self.target, n, tuple(np.delete(point, n).round(2)))
            refuse_poles(section, section.kinds(section.features(0, spread)[0], spread)[1])
        return True


def teacher_covariance(model: FieldModel) -> Array:
    """Return the covariance of one task's fields y, for all tokens, in the widest cluster."""
    (values, _, shares), T = model.bands, np.reshape(model.task_overlaps, (model.M, model.M))
    variance = np.dot(values, shares) * max(each.scale for each in model.components) ** 2
    return np.kron(variance * T + (T * model.spikes) @ T, model.tokens.kappa if model.tokens else 1)


def label_parts(model: FieldModel) -> list[OneFieldLabel] | list[MultiFieldLabel]:
    """Return the terms of the label: the user's `target`, each teacher unit, or none if fixed."""
    T, used = teacher_covariance(model), labels.fields_read(model)
    spreads = [math.sqrt(variance) or 1e-100 for variance in T.diagonal()]
    if target := labels.target_of(model):
        fields = labels.target_fields(model, target).tolist()
        if len(used) > 1:
            return [_surface(target, tuple(map(tuple, T[np.ix_(fields, fields)])))]
        n = max(used, default=fields[0])
        section = Section(target, fields.index(n), (0.0,) * (len(fields) - 1))
        return [_line(n, section, 0.0, spreads[n])]
    if not (used and isinstance(model, Committee)):
        return []
    g, biases = (
        Section(layers_of(model, fast=True).teacher.g),
        np.zeros(model.M) + model.teacher_bias,
    )
    return [_line(n, g, biases[n], spreads[n]) for n in used]


_line = functools.lru_cache(maxsize=1024)(OneFieldLabel)


@functools.lru_cache(maxsize=16)
def _surface(target: CompiledFunction, T: tuple[tuple[float, ...], ...]) -> MultiFieldLabel:
    squares, axes = np.linalg.eigh(T)
    root = (axes * np.sqrt(squares.clip(0))) @ axes.T
    return MultiFieldLabel(target, root)


def label_size(model: FieldModel) -> float:
    """Return the mean square of `target`, or the largest of the teacher's units or fixed labels."""
    parts = label_parts(model)
    sizes = (p.panels.mean_square if isinstance(p, OneFieldLabel) else p.mean_square for p in parts)
    return max([0.0, *sizes, *(label**2 for label in model.cluster_labels)])
