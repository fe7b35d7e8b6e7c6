"""The noise in a perceptron's labels: how one is drawn, and how likely it is.

Every simulator draws with `label`, and every solver that takes any rule averages with `chance`.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.components.arrays import Array
from learndyn.components.compiled import helper, kernel
from learndyn.models.teacher import Teacher


class Noise(NamedTuple):
    """A `Teacher` at one moment, which reads z = omega y + blur n for a unit Gaussian n."""

    omega: float
    blur: float
    wedge: float
    flip: float


def noise_of(teacher: Teacher, flip: float) -> Noise:
    return Noise(teacher.signal, teacher.noise, teacher.wedge, flip)


@helper
def label(noise: Noise, y: float, gaussian: float, uniform: float) -> float:
    """Return the label of the field y, given the draws for its blur and for its flip."""
    z = noise.omega * y + noise.blur * gaussian
    # A product of signs, because a branch here would be mispredicted at every other step.
    return math.copysign(1.0, z * (abs(z) - noise.wedge) * (uniform - noise.flip))


@helper
def chance(noise: Noise, y: float, spread: float) -> tuple[float, float]:
    """Return P(T = +1) for a Gaussian field of this mean and spread, and its derivative in y."""
    scale = 1 / (math.sqrt(2 * ((noise.omega * spread) ** 2 + noise.blur**2)) + 1e-300)
    z, k = noise.omega * y, 1 - 2 * noise.flip
    t = z * scale
    above, density = math.erfc(-t) / 2, math.exp(-t * t)
    if noise.wedge:
        high, low = (z - noise.wedge) * scale, (z + noise.wedge) * scale
        above = (math.erfc(-high) + math.erfc(-low)) / 2 - above
        density = math.exp(-high * high) + math.exp(-low * low) - density
    return noise.flip + k * above, k * density * noise.omega * scale / math.sqrt(math.pi)


@kernel()
def labels(noise: Noise, y: Array, gaussian: Array, uniform: Array) -> Array:
    """Return the `label` of each field."""
    found = np.empty(len(y))
    for i in range(len(y)):
        found[i] = label(noise, y[i], gaussian[i], uniform[i])
    return found
