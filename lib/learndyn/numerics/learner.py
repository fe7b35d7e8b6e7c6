"""The parts of a learner. Every network learns by the same process:

    draw an input  ->  its fields and its label  ->  the loss's gradient  ->  the optimiser's step

The general methods are written against the interfaces here, and `perceptron.parts` and
`committee.parts` implement them. An implementation is a NamedTuple with methods, so that kernels
can take it as an argument.

Sizes: K trained vectors J; F fixed vectors B, of which a label reads M; and n coordinates, in any
orthonormal basis. The fields of an input xi are x = J xi + bias and y = B xi.
"""

from typing import NamedTuple, Protocol

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import CachedType, interface
from learndyn.numerics.timeline import Rates


class Student(NamedTuple):
    """The arrays that change during a simulated run, including the teacher's vectors."""

    J: Array
    """(K, n)."""
    B: Array
    """(F, n): the teacher's vectors, and any axis of the clusters. They change only by drift."""
    w: Array
    """(heads, K): the output weights. A head is one row; tasks have one each, or share one."""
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
    outputs: Array
    """(K,): g(x)."""
    slopes: Array
    """(K,): g'(x)."""
    teacher_outputs: Array
    """(M,)."""
    arguments: Array
    """(3,): the latest arguments of the loss function or learning rule, for an error message."""
    loss: Array
    """(1,)."""
    loss_slope: Array
    """(1,): d loss/d output."""

    @classmethod
    def zeros(cls, K: int, M: int) -> "Example":
        return cls(*map(np.zeros, (K, M, K, K, K, K, M, 3, 1, 1)))


class Averages(NamedTuple):
    """Averages over one example, whose K + M fields h = (x, y) have the covariance C."""

    D: Array
    """(K, K + M), defined by <delta h^T> = D C, where delta_i = d loss/dx_i."""
    W: Array
    """(K, K): <delta delta^T>."""
    G: Array
    """(K,): <d loss/dw>."""
    B: Array
    """(K,): <delta>."""


class Inputs(NamedTuple):
    """The distribution of the inputs: a mixture of components, which share one covariance."""

    deviations: Array
    """(bands,): the standard deviation of an input coordinate in each band of the spectrum."""
    thresholds: Array
    """(components,): the cumulative probabilities of the components."""
    tasks: Indices
    """(components,): each component's task, from 0. Its teacher is B[M task : M (task + 1)]."""
    means: Array
    """(components, F): the mean of each is ``means @ B``. With no columns, all means are 0."""
    student_noise: float = 0.0
    """The input noise b: the student sees sqrt(1 - b^2) xi + b z, for a new Gaussian vector z."""
    teacher_noise: float = 0.0
    """The noise in the input that the teacher sees, defined like `student_noise`."""


@interface
class Labels(Protocol):
    """The teacher, as the source of labels."""

    def draw_label(
        self, example: Example, task: int, rates: Rates, key: np.uint64, used: int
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
        """Set ``delta`` and ``w_gradient``, after `forward`. A NaN in delta reports a failure."""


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


class _Parts(NamedTuple):
    inputs: Inputs
    labels: Labels
    loss: Loss
    optimiser: Optimiser
    drift: float


class Parts(_Parts, CachedType):
    """The inputs, labels, loss, optimiser and drift in one phase of training, for kernels."""
