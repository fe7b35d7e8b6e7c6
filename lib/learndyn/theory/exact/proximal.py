"""The proximal map of a loss that is convex in the output, and the check that it is convex."""

import math
from typing import Any

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.compiling.pointers import Closure, CompiledFunction, evaluate

OUTPUTS = np.sinh(np.linspace(-8, 8, 4000))
"""The outputs at which a loss is checked: up to 1,490 in size, and 0.004 apart near 0."""


def check_convex(loss: CompiledFunction, labels: Array) -> None:
    """Raise FunctionError if the loss lies above one of its chords, for a sample of the labels."""
    sample = np.unique(np.quantile(labels, np.linspace(0, 1, 101), method="nearest"))
    points = np.array(np.meshgrid(OUTPUTS, sample))
    values, share = loss(points)[0], np.diff(OUTPUTS)[:-1] / (OUTPUTS[2:] - OUTPUTS[:-2])
    with np.errstate(all="ignore"):
        chords = (1 - share) * values[:, :-2] + share * values[:, 2:]
        above = values[:, 1:-1] - chords > 1e-11 * (1 + np.abs(chords))
    if above.any():
        found = points[:, :, 1:-1][:, above]
        place = loss.place(found[:, np.abs(found).sum(axis=0).argmin()])
        raise loss.error(f"is not convex in the output {place}, which the minimiser needs")


@kernel()
def displacements(call: Any, constants: Array, u: Array, labels: Array, V: float) -> Array:
    """Return the d that minimises V loss(u + d, label) + d^2/2, for each u and label.

    It is where the increasing function f(d) = d + V loss'(u + d) changes sign, perhaps by a jump.
    The search is the Illinois variant of regula falsi, with a bisection at every fourth step.
    """
    loss, result = Closure(call, constants), np.full(len(u), math.nan)
    arguments, value, slope = np.empty(2), np.empty(1), np.empty(1)

    def f(i: int, d: float) -> float:
        arguments[0], arguments[1] = u[i] + d, labels[i]
        evaluate(loss, arguments, 1, value, slope, True)
        return d + V * slope[0]

    for i in range(len(u)):
        a, at_a = 0.0, f(i, 0.0)
        b = -math.copysign(min(abs(at_a), 1 + abs(u[i])), at_a)
        at_b = f(i, b)
        while at_a * at_b > 0 and abs(b) < 1e100:
            a, at_a, b, at_b = b, at_b, 2 * b, f(i, 2 * b)
        for step in range(400):
            if abs(at_b) <= 1e-13 * abs(b) or abs(b - a) <= 1e-13 * abs(b) + 1e-16 * abs(u[i]):
                result[i] = b
                break
            d = (a + b) / 2 if step % 4 == 3 else b - at_b * (b - a) / (at_b - at_a)
            at_d = f(i, d)
            a, at_a = (b, at_b) if (at_d > 0) != (at_b > 0) else (a, at_a / 2)
            b, at_b = d, at_d
    return result
