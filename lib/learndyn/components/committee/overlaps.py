"""The order parameters of a student, and its error."""

from typing import NamedTuple

import numpy as np

from learndyn.components.arrays import Array
from learndyn.components.committee.units import Units, pair
from learndyn.components.compiled import kernel
from learndyn.models.committee import Committee

DIMS = {"Q": ("student", "other"), "R": ("student", "teacher"), "w": ("student",)}

ROUNDING = 1e-14
"""The relative accuracy of overlaps that are summed from weights."""


class Overlaps(NamedTuple):
    """Q, R and w, after any leading axes."""

    Q: Array
    R: Array
    w: Array

    @classmethod
    def first(cls, model: Committee) -> "Overlaps":
        """Return the model's exact start."""
        Q = np.array(model.first_Q)
        return cls((Q + Q.T) / 2, np.array(model.first_R), np.array(model.first_w))

    def variables(self, *leading: str) -> dict[str, tuple[tuple[str, ...], Array]]:
        """Return the entries of a dataset."""
        return {name: ((*leading, *dims), getattr(self, name)) for name, dims in DIMS.items()}


def covariance(model: Committee, state: Overlaps) -> tuple[Array, Array]:
    """Return C = [[Q, R], [R^T, T]] of all K + M fields, and their weights u = (w, -v)."""
    K, size, leading = model.K, model.K + model.M, state.w.shape[:-1]
    C, u = np.empty((*leading, size, size)), np.empty((*leading, size))
    T = np.array(model.teacher_overlaps)
    C[..., :K, :K], C[..., K:, K:] = state.Q, (T + T.T) / 2
    C[..., :K, K:], C[..., K:, :K] = state.R, np.swapaxes(state.R, -1, -2)
    u[..., :K], u[..., K:] = state.w, np.negative(model.teacher_weights)
    return C, u


@kernel()
def _fill_terms(g: Units, C: Array, u: Array, terms: Array) -> None:
    for n in range(len(C)):
        for a in range(u.shape[1]):
            for b in range(a + 1):
                terms[n, a, b] = terms[n, b, a] = u[n, a] * u[n, b] * pair(g, C[n], a, b)[0] / 2


def generalisation_error(model: Committee, state: Overlaps, accuracy: float = ROUNDING) -> Array:
    """Return E_g = (1/2) sum_ab u_a u_b <g_a g_b>, for Gaussian fields.

    The terms cancel as the student converges. With overlaps good to ``accuracy``, a sum below that
    fraction of their size is noise, and is returned as 0.
    """
    C, u = covariance(model, state)
    terms, size = np.empty(C.shape), u.shape[-1]
    flat = C.reshape(-1, size, size), u.reshape(-1, size), terms.reshape(-1, size, size)
    _fill_terms(Units(model.activation), *flat)
    error = terms.sum(axis=(-2, -1))
    return np.where(error < accuracy * np.abs(terms).sum(axis=(-2, -1)), 0.0, error)


def errors(model: Committee, E_g: Array, *dims: str) -> dict[str, tuple[tuple[str, ...], Array]]:
    """Return the three errors as entries of a dataset. On fresh examples, E_tr = E_p."""
    E_p = E_g + model.label_noise**2 / 2
    return {"E_g": (dims, E_g), "E_p": (dims, E_p), "E_tr": (dims, E_p.copy())}
