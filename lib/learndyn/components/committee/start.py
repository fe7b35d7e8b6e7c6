"""The start of a run, in the fewest coordinates that hold it."""

from typing import NamedTuple

import numpy as np

from learndyn.components.arrays import Array
from learndyn.components.committee.overlaps import Overlaps
from learndyn.models.committee import Committee
from learndyn.models.matrices import RANK_TOLERANCE


class Coordinates(NamedTuple):
    """The units in an orthonormal basis: the teachers are [U, 0] and the students [A, L]."""

    U: Array
    A: Array
    L: Array
    """Lower triangular."""

    def overlaps(self, w: Array) -> Overlaps:
        """Return the overlaps. A, L and w may have leading axes."""
        students = np.concatenate([self.A, self.L], axis=-1)
        Q = np.einsum("...ia,...ka->...ik", students, students)
        return Overlaps(Q, np.einsum("...ia,na->...in", self.A, self.U), w)


def start_of(model: Committee, N: int, seed: int, run: int) -> Coordinates:
    """Return the start of a run, which is the same for every simulator and for the theory."""
    K, M = model.K, model.M
    Q, R, _ = Overlaps.first(model)
    squares, axes = np.linalg.eigh(model.teacher_overlaps)
    spanned = squares > RANK_TOLERANCE * squares[-1]
    lengths = np.sqrt(np.where(spanned, squares, 0))
    if model.start == "random":
        random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run, 0)))
        A, L = random.standard_normal((K, M)), np.tril(random.standard_normal((K, K)), -1)
        L += np.diag(np.sqrt(random.chisquare(N - M - np.arange(K))))
        scale = np.sqrt(np.diag(Q) / N)[:, None]
        return Coordinates(axes * lengths, scale * A, scale * L)
    A = np.einsum("in,na->ia", R, axes) * spanned / np.where(spanned, lengths, 1)
    # Cholesky's method would fail here whenever the students are not independent.
    squares, directions = np.linalg.eigh(Q - np.einsum("ia,ka->ik", A, A))
    rest = directions * np.sqrt(np.maximum(squares, 0))
    return Coordinates(axes * lengths, A, np.linalg.qr(rest.T).R.T)
