"""Gradient descent with weight decay: J <- (1 - batch gamma/N) J - (eta/N) gradient."""

from typing import NamedTuple

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined
from learndyn.numerics.learner import Averages, Gradient, Student
from learndyn.numerics.timeline import Rates


@inlined
def descend(student: Student, gradient: Gradient, rates: Rates, batch: int) -> None:
    """Move J, w and the biases against the gradient. The rates are already divided by N."""
    J, w, decay = student.J, student.w, 1 - rates.gamma * batch
    for i in range(len(J)):
        for j in range(J.shape[1]):
            J[i, j] = decay * J[i, j] - rates.eta * gradient.J[i, j]
    if rates.eta_w or rates.gamma_w:
        decay = 1 - rates.gamma_w * batch
        for head in range(len(w)):
            for i in range(w.shape[1]):
                w[head, i] = decay * w[head, i] - rates.eta_w * gradient.w[head, i]
    if rates.eta_bias:
        for i in range(len(J)):
            student.bias[i] -= rates.eta_bias * gradient.bias[i]


class Descent(NamedTuple):
    reads_overlaps: bool = False

    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        descend(student, gradient, rates, batch)
        return True

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        pass
