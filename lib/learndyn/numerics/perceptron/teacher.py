"""The noise in a perceptron's labels: drawing a label, and the probability of each label."""

import math
from typing import NamedTuple

import numpy as np

from learndyn.models.teacher import Teacher
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import helper, kernel
from learndyn.numerics.perceptron.tau import NODES, TAIL, WEIGHTS, table

LOW, HIGH, STEP, POWERS = range(4)
"""The columns of `Tau.rows`."""
_NO_TABLE = np.empty((0, POWERS))


class Noise(NamedTuple):
    """A `Teacher` at one time. Its noisy field is omega y + blur n, for a unit Gaussian n."""

    omega: float
    blur: float
    wedge: float
    flip: float
    tau: Array = _NO_TABLE
    """The `Tau.rows` of the user's function, if there is one."""


def noise_of(teacher: Teacher, flip: float, aligned: bool = False) -> Noise:
    """Return a teacher's `Noise` with this flip probability.

    With ``aligned``, keep only the odd part of tau, which alone sets the distribution of y T.
    """
    noise = Noise(teacher.signal, teacher.noise, teacher.wedge, flip)
    if teacher.tau is None:
        return noise
    tau = table(teacher.tau)
    return noise._replace(tau=(tau.odd if aligned else tau).rows)


@helper
def _panel_of(rows: Array, y: float) -> int:
    low, high = 0, len(rows) - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if rows[middle, LOW] <= y else (low, middle - 1)
    return low


@helper
def _polynomial(rows: Array, i: int, y: float) -> tuple[float, float]:
    """Return tau(y) and its derivative, from the polynomial of panel i."""
    scale = 2 / (rows[i, HIGH] - rows[i, LOW])
    x, value, slope = max(-1.0, min((y - rows[i, LOW]) * scale - 1, 1.0)), 0.0, 0.0
    for n in range(rows.shape[1] - 1, POWERS - 1, -1):
        value, slope = value * x + rows[i, n], slope * x + value
    return value, slope * scale


@helper
def _smoothed(rows: Array, y: float, spread: float) -> tuple[float, float]:
    """Return the mean of (1 + tau)/2 over a Gaussian field, and its derivative in y."""
    if spread == 0:
        value, slope = _polynomial(rows, _panel_of(rows, y), y)
        return (1 + value) / 2, slope / 2
    mean = derivative = 0.0
    for i in range(_panel_of(rows, y - TAIL * spread), _panel_of(rows, y + TAIL * spread) + 1):
        low = max((rows[i, LOW] - y) / spread, -TAIL) if i else -float(TAIL)
        high = min((rows[i, HIGH] - y) / spread, TAIL) if i < len(rows) - 1 else float(TAIL)
        if low > -TAIL:
            derivative += rows[i, STEP] * math.exp(-low * low / 2) / spread
        pieces = max(math.ceil((high - low) / 4.5), 0)
        for piece in range(pieces):
            half = (high - low) / pieces / 2
            for j in range(len(NODES)):
                z = low + half * (2 * piece + 1 + NODES[j])
                value, slope = _polynomial(rows, i, y + spread * z)
                weight = half * WEIGHTS[j] * math.exp(-z * z / 2)
                mean, derivative = mean + weight * (1 + value), derivative + weight * slope
    return mean / math.sqrt(8 * math.pi), derivative / math.sqrt(8 * math.pi)


@helper
def own_label(noise: Noise, y: float, uniform: float) -> float:
    """Return the label +-1 of the field y, given a uniform draw, if the user gave tau(y)."""
    mean = _polynomial(noise.tau, _panel_of(noise.tau, y), y)[0] * (1 - 2 * noise.flip)
    return 1.0 if 2 * uniform < 1 + mean else -1.0


@helper
def label(noise: Noise, y: float, gaussian: float, uniform: float) -> float:
    """Return the label +-1 of the field y, given two random draws, if there is no tau(y)."""
    z = noise.omega * y + noise.blur * gaussian
    # A product of signs, because a branch here would be mispredicted at every other step.
    return math.copysign(1.0, z * (abs(z) - noise.wedge) * (uniform - noise.flip))


@helper
def chance(noise: Noise, y: float, spread: float) -> tuple[float, float]:
    """Return P(T = +1) and dP/dy, for a Gaussian teacher field of mean y and this deviation."""
    scale = 1 / (math.sqrt(2 * ((noise.omega * spread) ** 2 + noise.blur**2)) + 1e-300)
    z, k = noise.omega * y, 1 - 2 * noise.flip
    if len(noise.tau):
        above, slope = _smoothed(noise.tau, y, spread)
        return noise.flip + k * above, k * slope
    t = z * scale
    above, density = math.erfc(-t) / 2, math.exp(-t * t)
    if noise.wedge:
        high, low = (z - noise.wedge) * scale, (z + noise.wedge) * scale
        above = (math.erfc(-high) + math.erfc(-low)) / 2 - above
        density = math.exp(-high * high) + math.exp(-low * low) - density
    return noise.flip + k * above, k * density * noise.omega * scale / math.sqrt(math.pi)


@kernel()
def labels(noise: Noise, y: Array, gaussian: Array, uniform: Array) -> Array:
    """Return the label +-1 of each field y, given the random draws. All arrays are (n,)."""
    drawn = np.empty(len(y))
    for i in range(len(y)):
        if len(noise.tau):
            drawn[i] = own_label(noise, y[i], uniform[i])
        else:
            drawn[i] = label(noise, y[i], gaussian[i], uniform[i])
    return drawn
