"""The initial weight vectors of a simulated run, in the smallest basis that spans them."""

from typing import NamedTuple

import numpy as np

from learndyn.models.field_model import FieldModel
from learndyn.models.matrices import RANK_TOLERANCE
from learndyn.models.spectrum import Bands
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model.overlaps import Overlaps, joined


class Coordinates(NamedTuple):
    """The teachers [U, 0] and students [A, L], in an orthonormal basis of each spectral band."""

    U: Array
    """(bands, M, M), where M counts the teacher units of all tasks."""
    A: Array
    """(bands, K, M)."""
    L: Array
    """(bands, K, K), lower triangular."""

    def gram(self) -> Array:
        """Return [[Q, R], [R^T, T]] for each spectral band. A and L may have leading axes."""
        students = np.concatenate([self.A, self.L], axis=-1)
        Q = np.einsum("...ia,...ka->...ik", students, students)
        R = np.einsum("...ia,...na->...in", self.A, self.U)
        return joined(Q, R, np.einsum("...na,...ma->...nm", self.U, self.U))

    def spanned(self) -> "Coordinates":
        """Return the same vectors without U's zero columns, which dependent teachers leave."""
        used = self.U.any(axis=(0, 1))
        rest = np.swapaxes(np.concatenate([self.A[..., ~used], self.L], axis=-1), -1, -2)
        L = self.L if used.all() else np.swapaxes(np.linalg.qr(rest).R, -1, -2)
        return Coordinates(self.U[..., used], self.A[..., used], L)


def _bandwise(values: tuple[float, ...]) -> Array:
    return np.array(values)[:, None, None]


def start_of(model: FieldModel, N: int, seed: int, run: int, bands: Bands) -> Coordinates:
    """Return a run's initial weight vectors, the same for every simulator and for the theory."""
    K, M = model.K, model.teachers
    Q, R, *_ = Overlaps.initial(model)
    squares, axes = np.linalg.eigh(np.reshape(model.teacher_overlaps, (M, M)))
    spanned = squares > RANK_TOLERANCE * squares.max(initial=0)
    lengths, shares = np.sqrt(np.where(spanned, squares, 0)), np.sqrt(_bandwise(bands.shares))
    if model.start == "random":
        random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run, 0)))
        A, L = np.empty((len(shares), K, M)), np.empty((len(shares), K, K))
        for j, size in enumerate(bands.sizes(N)):
            A[j], L[j] = random.standard_normal((K, M)), np.tril(random.standard_normal((K, K)), -1)
            L[j] += np.diag(np.sqrt(random.chisquare(size - M - np.arange(K))))
        scale = np.sqrt(np.diag(Q) / N)[:, None]
        return Coordinates(shares * axes * lengths, scale * A, scale * L)
    A = np.einsum("in,na->ia", R, axes) * spanned / np.where(spanned, lengths, 1)
    # Cholesky's method would fail here whenever the students are not independent.
    squares, directions = np.linalg.eigh(Q - np.einsum("ia,ka->ik", A, A))
    L = np.linalg.qr((directions * np.sqrt(np.maximum(squares, 0))).T).R.T
    return Coordinates(shares * axes * lengths, shares * A, np.sqrt(_bandwise(bands.fractions)) * L)


def in_bands(model: FieldModel, state: Overlaps) -> Array:
    """Return [[Q, R], [R^T, T]] split over the bands of the input spectrum, (bands, n, n).

    n counts all student and teacher units. The students' part in the teachers' span is divided as
    the teachers are, and the rest in proportion to the number of directions in each band.
    """
    Q, R, T = state.Q, state.R, np.reshape(model.teacher_overlaps, (model.teachers,) * 2)
    _, fractions, shares = map(_bandwise, model.bands)
    if len(shares) == 1:
        return joined(Q, R, T)[None]
    inverse = np.linalg.pinv(T, rtol=RANK_TOLERANCE, hermitian=True)
    if model.dataset and model.class_means:  # R = 0, and each band is a single direction
        means = model.dataset.rows().means.T
        outside = 1 - np.einsum("jn,nm,jm->j", means, inverse, means)
        Q = (outside / (outside.sum() or 1))[:, None, None] * Q
        return joined(Q, 0 * shares * R, means[:, :, None] * means[:, None])
    # Summed in order of size, so that entries which are equal by symmetry come out equal.
    P = np.sort(R[:, None] * (R @ inverse), axis=-1).sum(axis=-1)
    P = (P + P.T) / 2
    return joined(shares * P + fractions * (Q - P), shares * R, shares * T)
