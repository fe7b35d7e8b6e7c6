"""The parts of a learner. Every network learns by the same process:

    draw an input  ->  its fields and its label  ->  the loss's gradient  ->  the optimiser's step

The general methods are written against the interfaces here, and `perceptron.parts` and
`committee.parts` implement them. An implementation is a NamedTuple with methods, so that kernels
can take it as an argument.

Sizes: K trained vectors J; F fixed vectors B, of which a label reads M; and n coordinates, in any
orthonormal basis. The fields of an input xi are x = J xi + bias and y = B xi. An example may have L
inputs, or tokens. Then x, y and delta are L times as long, with token l of vector k at k L + l.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import CachedType, inlined, interface
from learndyn.numerics.random import uniform
from learndyn.numerics.timeline import Rates


class Student(NamedTuple):
    """The arrays that change during a simulated run, including the teacher's vectors."""

    J: Array
    """(K, n)."""
    B: Array
    """(F, n): the teacher's vectors, and any axis of the clusters. They change only by drift."""
    w: Array
    """(heads, K): the output weights. A head is one row; tasks have one each, or share one. A
    `Learner` has one row, of its trained scalars."""
    bias: Array
    """(K,)."""
    estimate: Array
    """(1,): the estimated flip probability, for a learning rule that adapts to the noise."""
    overlaps: Array
    """(K + F, K + F): all dot products of J and B, updated only if `reads_overlaps` is set."""


class Gradient(NamedTuple):
    """The gradient of the loss, summed over a batch, in the shapes of `Student`."""

    J: Array
    w: Array
    bias: Array
    overlaps: Array
    """Like `Example.overlap_gradient`."""
    moments: Array = np.zeros((0, 0, 0))
    """(count, K, n): the optimiser's running means for J, such as that of the gradient."""
    scalar_moments: Array = np.zeros((0, 0, 0))
    """(count, 2, at least K): the same for w, and for the biases."""
    unfilled: Array = np.zeros(0)
    """(count,): the weight that each running mean still gives to its start at 0."""


class Example(NamedTuple):
    """Arrays for the forward and backward pass on one example."""

    x: Array
    """(K,): the student's fields."""
    y: Array
    """(M,): the fields of the teacher units that label this example."""
    delta: Array
    """(K,): d loss/dx. The gradient in J_i is delta_i xi."""
    w_gradient: Array
    """(K,): d loss/dw."""
    overlap_gradient: Array
    """(K, K + F): the gradient in J_i gains row i times (J, B). No rows if that is always 0."""
    outputs: Array
    """(K,): g(x)."""
    slopes: Array
    """(K,): g'(x). A `Learner` has the slopes of its loss here."""
    teacher_outputs: Array
    """(M,)."""
    arguments: Array
    """The latest arguments of the loss function or learning rule."""
    label: Array
    """(1,): the latest label, for an error message."""
    loss: Array
    """(1,)."""
    loss_slope: Array
    """(1,): d loss/d output."""
    mask: Array
    """(K,): the factor by which dropout multiplies each unit; empty without dropout."""

    @classmethod
    def zeros(cls, K: int, M: int) -> "Example":
        sizes: list[Any] = [K, M, K, K, (0, 0), K, K, M, 3, 1, 1, 1, 0]
        return cls(*(np.zeros(size) for size in sizes))


@inlined
def draw_mask(example: Example, dropout: float, key: np.uint64, used: int) -> int:
    """Choose the units that dropout keeps, and return the new count of random words ``used``."""
    for i in range(len(example.mask)):
        chance, used = uniform(key, used)
        example.mask[i] = (chance > dropout) / (1 - dropout)
    return used


class Averages(NamedTuple):
    """Averages over one example, whose K + M fields h = (x, y) have the covariance C.

    With tokens, D and W are summed over them, W with their correlations, and B has K L entries.
    """

    D: Array
    """(K, K + M), defined by <delta (h - <h>)^T> = D C, where delta_i = d loss/dx_i."""
    W: Array
    """(K, K): <delta delta^T>."""
    G: Array
    """(K,): <d loss/dw>."""
    B: Array
    """(K,): <delta>."""
    D0: Array
    """(K, K + M): the mean of `Example.overlap_gradient`."""
    G2: Array
    """(K,): <(d loss/dw)^2>. Only a joint quadrature computes it."""


class Inputs(NamedTuple):
    """The distribution of the inputs: a mixture of Gaussian components, with one spectrum."""

    deviations: Array
    """(bands,): the standard deviation of an input coordinate in each band of the spectrum."""
    used: Indices
    """The components whose probability is not 0."""
    thresholds: Array
    """The cumulative probabilities of those."""
    tasks: Indices
    """(components,): each component's task, from 0. Its teacher is B[M task : M (task + 1)]."""
    scales: Array
    """(components,): the factor on `deviations` in each component."""
    means: Array
    """(components, L, F): the mean of each token is ``means @ B``. With no columns, it is 0."""
    spikes: Array
    """(F,), or empty: an input gains B_n times a Gaussian with this standard deviation."""
    mixing: Array
    """(L, L): the lower triangle that turns L independent inputs into correlated tokens."""
    student_noise: float = 0.0
    """The input noise b: the student sees sqrt(1 - b^2) xi + b z, for a new Gaussian vector z."""
    teacher_noise: float = 0.0
    """The noise in the input that the teacher sees, defined like `student_noise`."""

    @classmethod
    def of(
        cls,
        eigenvalues: ArrayLike,
        probabilities: ArrayLike,
        *,
        tasks: ArrayLike = 0,
        scales: ArrayLike = 1.0,
        means: ArrayLike | None = None,
        spikes: ArrayLike = (),
        correlation: ArrayLike = ((1.0,),),
    ) -> "Inputs":
        used, cumulative = np.flatnonzero(probabilities), np.cumsum(probabilities)
        mixing, each = (
            np.linalg.cholesky(np.array(correlation)),
            np.zeros(len(cumulative), np.int64),
        )
        return cls(
            deviations=np.sqrt(eigenvalues),
            used=used.copy(),
            thresholds=cumulative[used] / cumulative[-1],
            tasks=each + np.array(tasks),
            scales=each + np.asarray(scales, float),
            means=np.zeros((len(each), len(mixing), 0))
            if means is None
            else np.array(means, float),
            spikes=np.sqrt(spikes),
            mixing=np.ascontiguousarray(mixing),
        )


@interface
class Labels(Protocol):
    """The teacher, as the source of labels."""

    def draw_label(
        self, example: Example, component: int, rates: Rates, key: np.uint64, used: int
    ) -> tuple[float, int]:
        """Return the noisy label for ``example.y``, and the random generator's new counter."""


@interface
class Loss(Protocol):
    """A loss to minimise, or a perceptron's learning rule, which takes its gradient's place."""

    @property
    def reads_overlaps(self) -> bool:
        """Whether the other methods need `Student.overlaps` to be up to date."""

    def forward(self, student: Student, example: Example, head: int) -> None:
        """Fill in the parts of ``example`` that depend on its fields ``x`` but not on the label."""

    def backward(
        self, student: Student, example: Example, head: int, label: float, rates: Rates
    ) -> None:
        """Set ``delta`` and the other gradients, after `forward`. A NaN in delta is a failure."""


@interface
class MeasuredLoss(Loss, Protocol):
    """A `Loss` whose value is averaged by quadrature, or over a set of examples."""

    def loss_and_size(
        self, student: Student, example: Example, label: float
    ) -> tuple[float, float]:
        """Return the loss, and the size of the terms that cancel in it, after `forward`."""

    def error_rate(self, example: Example, label: float) -> float:
        """Return 1 if the student's class is not the label, else 0. A tie counts as a guess."""


@interface
class Optimiser(Protocol):
    """Turns a gradient into an update of the student."""

    @property
    def reads_overlaps(self) -> bool:
        """Whether the other methods need `Student.overlaps` to be up to date."""

    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        """Update the student; return False if the step is undefined. May change ``gradient``."""

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        """For the theory: change the gradient's ``averages`` in place into those of the update.

        C is the covariance of the K + M fields, and u holds their output weights (w, -v).
        """

    def flow(self, t: float, state: Any, p: Any, mean: Any, change: Any) -> None:
        """For the theory: set ``change`` to the time derivative of ``state``, both an `OdeState`.

        p holds the `Coefficients`, and ``mean`` the `MeanStep`; see `order_parameters`.
        """


class _Parts(NamedTuple):
    inputs: Inputs
    labels: Labels
    loss: Loss
    optimiser: Optimiser
    drift: float


class Parts(_Parts, CachedType):
    """The inputs, labels, loss, optimiser and drift in one phase of training, for kernels."""
