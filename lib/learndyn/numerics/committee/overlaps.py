"""The order parameters of a student."""

from typing import Any, NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array

ROUNDING = 1e-14
"""The relative accuracy of overlaps that are summed from weights."""


class Overlaps(NamedTuple):
    """Q, R, the output weights w (per task with separate heads) and biases, after leading axes."""

    Q: Array
    R: Array
    w: Array
    bias: Array

    @classmethod
    def initial(cls, model: Committee) -> "Overlaps":
        """Return the overlaps at t = 0 that Q0, R0, `perturbation`, w0 and bias0 specify."""
        Q, w = np.array(model.first_Q), np.array(model.first_w)
        w = np.tile(w, (model.heads, 1)) if model.separate_heads else w
        return cls((Q + Q.T) / 2, np.array(model.first_R), w, np.zeros(model.K) + model.bias0)

    def scales(self, T: Array) -> "Overlaps":
        """Return the natural size of each entry, such as sqrt(Q_ii T_nn) for R_in."""
        lengths = np.sqrt(np.abs(np.diagonal(self.Q, axis1=-2, axis2=-1)))
        heads = tuple(range(lengths.ndim - 1, self.w.ndim))
        return Overlaps(
            lengths[..., None] * lengths[..., None, :],
            lengths[..., None] * np.sqrt(np.diagonal(T)),
            np.broadcast_to(np.abs(self.w).max(axis=heads, keepdims=True), self.w.shape),
            lengths + np.abs(self.bias),
        )

    def variables(self, model: Committee, *leading: str) -> dict[str, Any]:
        """Return Q, R, w and any biases by name, as xarray's (dimensions, values) pairs."""
        dims = {"Q": ["student", "other"], "R": ["student", "teacher"]}
        dims["w"] = ["task", "student"] if model.separate_heads else ["student"]
        if any(stage.biased for _, stage in model.stages):
            dims["bias"] = ["student"]
        return {name: ((*leading, *own), getattr(self, name)) for name, own in dims.items()}


def joined(Q: Array, R: Array, T: Array) -> Array:
    """Return [[Q, R], [R^T, T]], where T holds the teacher's overlaps. Leading axes are kept."""
    K, size = R.shape[-2], sum(R.shape[-2:])
    C = np.empty((*R.shape[:-2], size, size))
    C[..., :K, :K], C[..., K:, K:] = Q, (T + np.swapaxes(T, -1, -2)) / 2
    C[..., :K, K:], C[..., K:, :K] = R, np.swapaxes(R, -1, -2)
    return C


def of_task(model: Committee, C: Array, w: Array, bias: Array, task: int) -> tuple[Array, ...]:
    """Return the covariance, output weights (w, -v) and biases of one task's K + M fields."""
    K, M, count = model.K, model.M, len(C)
    own = np.r_[:K, K + task * M : K + (task + 1) * M]
    u, b = np.empty((2, count, K + M))
    u[:, :K] = w[:, task] if model.separate_heads else w
    u[:, K:] = np.negative(model.teacher_weights[task * M : (task + 1) * M])
    b[:, :K], b[:, K:] = bias, model.teacher_bias
    return np.ascontiguousarray(C[:, own[:, None], own]), u, b
