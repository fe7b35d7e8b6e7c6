"""The order parameters of a student."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learndyn.models.field_model import FieldModel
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
    def initial(cls, model: FieldModel) -> "Overlaps":
        """Return the overlaps at t = 0 that Q0, R0, `perturbation`, w0 and bias0 specify."""
        Q, w = np.array(model.first_Q), np.array(model.first_w, dtype=float)
        w = np.tile(w, (model.heads, 1)) if model.separate_heads else w
        return cls((Q + Q.T) / 2, np.array(model.first_R), w, np.zeros(model.K) + model.bias0)

    def scales(self, T: ArrayLike) -> "Overlaps":
        """Return the natural size of each entry, such as sqrt(Q_ii T_nn) for R_in."""
        lengths = np.sqrt(np.abs(np.diagonal(self.Q, axis1=-2, axis2=-1)))
        heads = tuple(range(lengths.ndim - 1, self.w.ndim))
        return Overlaps(
            lengths[..., None] * lengths[..., None, :],
            lengths[..., None] * np.sqrt(np.diagonal(np.reshape(T, self.R.shape[-1:] * 2))),
            np.broadcast_to(np.abs(self.w).max(axis=heads, keepdims=True, initial=0), self.w.shape),
            lengths + np.abs(self.bias),
        )

    def variables(self, model: FieldModel, *leading: str) -> dict[str, Any]:
        """Return Q, and any R, w and biases, by name, as xarray's (dimensions, values) pairs."""
        dims = {"Q": ["student", "other"], "R": ["student", "teacher"]}
        dims["w"] = ["task", "student"] if model.separate_heads else ["student"]
        if model.network == "learner":
            dims["w"] = ["scalar"]
        if any(stage.biased for _, stage in model.stages):
            dims["bias"] = ["student"]
        found = {name: ((*leading, *own), getattr(self, name)) for name, own in dims.items()}
        return {name: pair for name, pair in found.items() if pair[1].shape[-1]}


def joined(Q: Array, R: Array, T: ArrayLike) -> Array:
    """Return [[Q, R], [R^T, T]], where T holds the teacher's overlaps. Leading axes are kept."""
    K, size = R.shape[-2], sum(R.shape[-2:])
    C, T = np.empty((*R.shape[:-2], size, size)), np.asarray(T) if size > K else np.zeros((0, 0))
    C[..., :K, :K], C[..., K:, K:] = Q, (T + np.swapaxes(T, -1, -2)) / 2
    C[..., :K, K:], C[..., K:, :K] = R, np.swapaxes(R, -1, -2)
    return C
