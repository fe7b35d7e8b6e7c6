"""What a quadrature must know of a model's label and loss: their size, and where they are rough."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import Layers, layers_of, refuse_poles
from learndyn.numerics.compiling.pointers import Named
from learndyn.numerics.quadrature import breaks
from learndyn.numerics.quadrature.roughness import Roughness, roughness
from learndyn.numerics.quadrature.sections import Grid, Panels, Section, missed, resolve

COARSE = Grid(step=0.2, radius=breaks.FARTHEST)
"""A label that this grid does not resolve counts as rough."""


@dataclass(frozen=True, eq=False)
class Line:
    """A label that is a function of one of the teacher's fields."""

    field: int
    section: Section
    mean: float
    spread: float

    @property
    def panels(self) -> Panels:
        return resolve(self.section, self.mean, self.spread)

    @functools.cached_property
    def rough(self) -> bool:
        """Whether it breaks, or has a narrow feature."""
        breaks = self.panels.breaks
        refuse_poles(self.section, self.section.kinds(breaks, self.spread)[1])
        return len(breaks) > 0 or missed(self.section, self.mean, self.spread, COARSE)[0] > 1e-9


@dataclass(frozen=True, eq=False)
class Surface:
    """A target that is a function of several fields, y = root z."""

    target: Named
    root: Array

    @functools.lru_cache(maxsize=64)  # noqa: B019
    def at(self, step: float) -> Roughness:
        return roughness(self.target, self.root, step)

    @functools.cached_property
    def mean_square(self) -> float:
        """An estimate, which leaves out whatever is rare."""
        z = np.random.default_rng(0).standard_normal((self.root.shape[1], 2**15))
        return float(np.mean(self.target(self.root @ z)[0] ** 2))

    @functools.cached_property
    def rough(self) -> bool:
        """Whether it breaks, or has narrow features that matter."""
        if not (found := self.at(COARSE.step)).broken:
            return found.share(self.mean_square) > 1e-4
        point = self.root @ np.random.default_rng(0).standard_normal(self.root.shape[1])
        for n, spread in enumerate(np.hypot.reduce(self.root, axis=1)):
            section = Section(self.target, n, tuple(np.delete(point, n).round(2)))
            refuse_poles(section, section.kinds(section.features(0, spread)[0], spread)[1])
        return True


def teacher_covariance(model: Committee) -> Array:
    """Return that of the fields of one task's teacher."""
    values, _, shares = model.bands
    return np.dot(values, shares) * np.array(model.task_overlaps)


def label_parts(model: Committee, layers: Layers) -> list[Line] | list[Surface]:
    """Return the target, or else each of the teacher's units."""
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


_line = functools.lru_cache(maxsize=1024)(Line)


@functools.lru_cache(maxsize=16)
def _surface(target: Named, T: tuple[tuple[float, ...], ...]) -> Surface:
    squares, axes = np.linalg.eigh(T)
    root = (axes * np.sqrt(squares.clip(0))) @ axes.T
    return Surface(target, root[: len(target.arguments)])


def label_size(model: Committee) -> float:
    """Return the mean square of a target, or the largest of a teacher's unit."""
    parts = label_parts(model, layers_of(model, fast=True))
    return max(p.panels.mean_square if isinstance(p, Line) else p.mean_square for p in parts)


def loss_sections(model: Committee, layers: Layers) -> list[tuple[Section, float]]:
    """Return a user's loss as a function of the output at two typical labels, with a spread."""
    if layers.loss.given is None:
        return []
    size = math.sqrt(label_size(model)) or 1.0
    return [(Section(layers.loss, 0, (sign * size,)), size) for sign in (-1, 1)]


def loss_breaks(model: Committee, layers: Layers) -> bool:
    """Tell whether a user's loss has a kink or a jump."""
    sections = loss_sections(model, layers)
    return bool(sections) and _loss_breaks(layers.loss, sections[0][1])


@functools.lru_cache(maxsize=16)
def _loss_breaks(loss: Named, size: float) -> bool:
    return roughness(loss, size * np.eye(2), COARSE.step).broken
