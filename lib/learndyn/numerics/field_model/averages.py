"""The Gaussian fields of each component of the inputs, and the interface for averaging over them.

In component c the K + M fields h of a token have the covariance s_c^2 C + c_B Omega c_B^T and the
mean c_B means[c]. C holds the overlaps weighted by the spectrum, c_B the plain overlaps with the
fixed vectors, s_c is the component's scale, and Omega has the spikes on its diagonal.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from learndyn.exceptions import FunctionError
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array, Indices, Mask
from learndyn.numerics.learner import Averages, Inputs


def inputs_of(model: FieldModel) -> Inputs:
    probabilities, tasks, scales, means, _ = zip(*model.components, strict=True)
    return Inputs.of(
        model.bands.values,
        probabilities,
        tasks=tasks,
        scales=scales,
        means=means if model.clustered else None,
        spikes=np.zeros(model.M) + model.spikes if model.spikes else (),
        correlation=model.tokens.kappa if model.tokens else ((1.0,),),
    )


def teacher_weights(model: FieldModel) -> Array:
    """Return the output weights v of each task's teacher, (tasks, M); none for a `Learner`."""
    if not isinstance(model, Committee):
        return np.zeros((1, 0))
    return np.array(model.teacher_weights, dtype=float).reshape(-1, model.M)


class Fields(NamedTuple):
    """Several Gaussian distributions (items) of the n = K + M fields of one task."""

    C: Array
    """(items, n, n): the covariance within one token."""
    mean: Array
    """(items, n, tokens), including the student's biases but not the teacher's."""
    u: Array
    """(items, weights): the student's w, followed for a committee by the teacher's -v."""
    overlaps: Array
    """(items, n, n): the plain overlaps."""
    component: Indices


def fields_of(
    inputs: Inputs, v: Array, chosen: Indices, C: Array, c: Array, w: Array, bias: Array
) -> Fields:
    """Return the `Fields` of each student in each of the ``chosen`` components, in that order.

    C and c, which cover the teachers of all tasks, w and the biases have a first axis of students.
    """
    (students, K), tasks = bias.shape, inputs.tasks[chosen]
    n = K + (C.shape[1] - K) // len(v)
    own = np.arange(n) + np.outer(tasks * (n - K), np.arange(n) >= K)
    C, c = (each[:, own[:, :, None], own[:, None, :]] for each in (C, c))
    C, c_B = inputs.scales[chosen, None, None] ** 2 * C, c[..., K:]
    if len(inputs.spikes):
        C += (c_B * inputs.spikes**2) @ c_B.swapaxes(-1, -2)
    mean = c_B[..., : inputs.means.shape[2]] @ inputs.means[chosen].swapaxes(1, 2)
    mean[:, :, :K] += bias[:, None, :, None]
    w = w[:, None] if w.ndim == 2 else w
    u = np.empty((students, len(chosen), w.shape[2] + v.shape[1]))
    u[..., : w.shape[2]], u[..., w.shape[2] :] = w[:, tasks % w.shape[1]], -v[tasks]
    items = students * len(chosen)
    flat = (np.ascontiguousarray(each.reshape(items, *each.shape[2:])) for each in (C, mean, u, c))
    return Fields._make([*flat, np.tile(chosen, students)])


class Unresolved(NamedTuple):
    """The relative error of the averages from peaks or steps too narrow for a quadrature."""

    share: float = 0.0
    error: FunctionError | None = None
    """The exception to raise if `share` is too large. It names the user's function."""


class Losses(NamedTuple):
    """The mean loss against the clean label, and against the noisy one."""

    E_g: Array
    E_p: Array
    terms: Array
    """The size of the terms that cancel in E_g, to which its error is proportional."""


class Averager:
    """Computes Gaussian averages for the model of one phase of training."""

    model: FieldModel
    exact: bool = False
    """Whether the averages come from closed forms."""
    smooth: bool
    """Whether the averages are smooth enough in the overlaps for finite differences."""
    tolerance: float
    """The ODE solver's tolerance per time step that suits the accuracy of the averages."""
    accuracy: float
    """The relative accuracy of the overlaps near a stable fixed point."""
    step: float
    """The spacing of the nodes of a quadrature."""

    @functools.cached_property
    def inputs(self) -> Inputs:
        return inputs_of(self.model)

    def unresolved(self) -> Unresolved:
        return Unresolved()

    def at(self, fields: Fields, noise: float, wanted: Mask) -> Averages:
        """Return the `Averages` of each item. W_ik may be left 0 where it is not ``wanted``."""
        raise NotImplementedError

    def errors(self, fields: Fields) -> Losses:
        """Return the `Losses` of each item."""
        raise NotImplementedError


def stacked(items: Any) -> Averages:
    """Return one `Averages` with a first axis, from an iterable of them."""
    return Averages._make(map(np.array, zip(*items, strict=True)))
