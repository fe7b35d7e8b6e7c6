"""The size of a model's label and loss, and whether they have kinks, jumps or narrow peaks."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import Layers, layers_of, refuse_poles
from learndyn.numerics.compiling.pointers import CompiledFunction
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


def teacher_covariance(model: Committee) -> Array:
    """Return the covariance of the fields of one task's teacher, (M, M)."""
    values, _, shares = model.bands
    return np.dot(values, shares) * np.array(model.task_overlaps)


def label_parts(model: Committee, layers: Layers) -> list[OneFieldLabel] | list[MultiFieldLabel]:
    """Return the terms of the label: the user's `target` function, or each teacher unit."""
    T = teacher_covariance(model)
    if layers.target is None:
        biases = np.zeros(model.M) + model.teacher_bias
        g = Section(layers.teacher.g)
        return [_line(n, g, biases[n], math.sqrt(T[n, n]) or 1e-100) for n in range(model.M)]
    names, given = layers.target.arguments, model.target
    assert given is not None
    used = [n for n, y in enumerate(names) if given.formula is None or y in given.parsed.used]
    if len(used) > 1:
        return [_surface(layers.target, tuple(map(tuple, T)))]
    n = max(used, default=0)
    section = Section(layers.target, n, (0.0,) * (len(names) - 1))
    return [_line(n, section, 0.0, math.sqrt(T[n, n]) or 1e-100)]


_line = functools.lru_cache(maxsize=1024)(OneFieldLabel)


@functools.lru_cache(maxsize=16)
def _surface(target: CompiledFunction, T: tuple[tuple[float, ...], ...]) -> MultiFieldLabel:
    squares, axes = np.linalg.eigh(T)
    root = (axes * np.sqrt(squares.clip(0))) @ axes.T
    return MultiFieldLabel(target, root[: len(target.arguments)])


def label_size(model: Committee) -> float:
    """Return the mean square of the `target` function, or the largest among the teacher's units."""
    parts = label_parts(model, layers_of(model, fast=True))
    return max(
        p.panels.mean_square if isinstance(p, OneFieldLabel) else p.mean_square for p in parts
    )


def loss_sections(model: Committee, layers: Layers) -> list[tuple[Section, float]]:
    """Return (a user's loss as a function of the output, r) for the labels -r and +r.

    r is the root mean square label, and the spread of outputs to examine. A built-in loss gives [].
    """
    if layers.loss.given is None:
        return []
    size = math.sqrt(label_size(model)) or 1.0
    return [(Section(layers.loss, 0, (sign * size,)), size) for sign in (-1, 1)]


def loss_breaks(model: Committee, layers: Layers) -> bool:
    """Tell whether a user's loss has a kink or a jump."""
    sections = loss_sections(model, layers)
    return bool(sections) and _loss_breaks(layers.loss, sections[0][1])


@functools.lru_cache(maxsize=16)
def _loss_breaks(loss: CompiledFunction, size: float) -> bool:
    return roughness(loss, size * np.eye(2), COARSE.step).broken
