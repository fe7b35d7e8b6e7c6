"""All that the equations follow, and its place in one vector."""

from typing import NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.committee.start import in_bands

Q, R, W, BIAS, T, V, TEACHER_BIAS = range(7)
"""The blocks of the vector z = (c, w, bias, -v, teacher_bias)."""


class State(NamedTuple):
    """A student, after any leading axes."""

    c: Array
    """The overlaps of all units, students first, within each band of the inputs."""
    w: Array
    bias: Array

    @classmethod
    def of(cls, model: Committee, overlaps: Overlaps) -> "State":
        return cls(in_bands(model, overlaps), overlaps.w, overlaps.bias)

    @classmethod
    def first(cls, model: Committee) -> "State":
        return cls.of(model, Overlaps.initial(model))

    @property
    def overlaps(self) -> Overlaps:
        K, plain = self.bias.shape[-1], self.c.sum(axis=-3)
        return Overlaps(plain[..., :K, :K], plain[..., :K, K:], self.w, self.bias)

    def covariance(self, values: Array) -> Array:
        """Return that of the fields, on inputs with these eigenvalues."""
        return np.einsum("...j,...jab->...ab", values, self.c)


def flat(model: Committee, state: State) -> Array:
    """Return z."""
    teacher = np.negative(model.teacher_weights), np.zeros(model.M) + model.teacher_bias
    return np.concatenate([state.c.ravel(), state.w.ravel(), state.bias, *teacher])


def blocks(model: Committee, bands: int) -> tuple[Indices, Indices]:
    """Return the block of each entry of z, and its band, which outside c is -1."""
    teacher = np.arange(model.K + model.teachers) >= model.K
    c = np.choose(teacher[:, None].astype(int) + teacher, [Q, R, T]).ravel()
    sizes = model.heads * model.K, model.K, model.teachers, model.M
    rest = np.repeat([W, BIAS, V, TEACHER_BIAS], sizes)
    band = np.concatenate([np.repeat(np.arange(bands), len(c)), np.full(len(rest), -1)])
    return np.concatenate([np.tile(c, bands), rest]), band
