"""Random number generators for compiled loops, where NumPy's would cost more than a step.

They are counter-based. A word is 64 random bits, determined by a random key and a counter. A
function takes the key and the number of words used so far, and returns a draw and the new count of
words.
"""

import math

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import helper

LAYERS = 256
TAIL = 3.6541528853610088
"""The start of the ziggurat's tail, such that 256 layers of equal area end at the peak."""
SPACING = 61
"""The random words reserved for each numbered draw. More are needed with probability < 1e-30."""


def _layer_widths() -> Array:
    height = math.exp(-TAIL * TAIL / 2)
    area = TAIL * height + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    widths = [area / height, TAIL]
    while len(widths) < LAYERS:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


WIDTHS = _layer_widths()
SCALES = WIDTHS * 2.0**-52
HEIGHTS = np.exp(-(WIDTHS**2) / 2)


@helper
def word(key: np.uint64, counter: int) -> np.uint64:
    """Return 64 random bits: the output number ``counter`` of splitmix64 seeded with ``key``."""
    z = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def words_for(N: int) -> int:
    """Return the number of 64-bit words in a binary input of N components."""
    return (N + 63) // 64


@helper
def fill_signs(key: np.uint64, mu: int, xi: Array) -> None:
    """Fill xi with the components +-1 of the binary input number mu, from its random bits."""
    N = len(xi)
    for w in range(words_for(N)):
        bits = word(key, mu * words_for(N) + w)
        for bit in range(min(64, N - 64 * w)):
            xi[64 * w + bit] = 2.0 * (bits >> np.uint64(bit) & np.uint64(1)) - 1.0


@helper
def uniform(key: np.uint64, used: int) -> tuple[float, int]:
    """Return a uniform draw from (0, 1], and the new count of random words used."""
    return (np.int64(word(key, used) >> np.uint64(11)) + 1) * 2.0**-53, used + 1


@helper
def _propose(bits: np.uint64) -> tuple[float, np.uint64]:
    layer = bits & np.uint64(LAYERS - 1)
    return ((np.int64(bits) >> 11) + 0.5) * SCALES[layer], layer


@helper
def normal(key: np.uint64, used: int) -> tuple[float, int]:
    """Return a unit Gaussian by Marsaglia and Tsang's ziggurat, and the new count of words used."""
    while True:
        (x, layer), used = _propose(word(key, used)), used + 1
        above = layer + np.uint64(1)
        if abs(x) < WIDTHS[above]:
            return x, used
        u, used = uniform(key, used)
        while layer == 0:
            v, used = uniform(key, used)
            beyond = -math.log(u) / TAIL
            if -2 * math.log(v) > beyond * beyond:
                return math.copysign(TAIL + beyond, x), used
            u, used = uniform(key, used)
        if HEIGHTS[layer] + u * (HEIGHTS[above] - HEIGHTS[layer]) < math.exp(-x * x / 2):
            return x, used


@helper
def normals(key: np.uint64, first: int, out: Array, scratch: Indices) -> None:
    """Fill ``out`` with unit Gaussians numbered from ``first``. ``scratch`` is as long as ``out``.

    Each Gaussian has its own range of random words, so all the first words can be made with vector
    instructions. 98% of the draws need no more. The rest are listed in ``scratch`` and finished one
    by one.
    """
    words, count = out.view(np.uint64), np.uint64(0)
    for i in range(len(out)):
        words[i] = word(key, (first + i) * SPACING)
    for i in range(len(out)):
        x, layer = _propose(words[i])
        out[i], scratch[count] = x, i
        count += np.uint64(abs(x) >= WIDTHS[layer + np.uint64(1)])
    for i in scratch[:count]:
        out[i] = normal(key, (first + i) * SPACING)[0]


@helper
def chi_square(key: np.uint64, used: int, freedom: float) -> tuple[float, int]:
    """Return a chi-square draw, and the new count of random words used.

    ``freedom`` must be a whole number. The method is Marsaglia and Tsang's for the gamma law.
    """
    d = freedom / 2 - 1 / 3
    while True:
        x, used = normal(key, used)
        if freedom < 2:
            return freedom * x * x, used
        u, used = uniform(key, used)
        v = (1 + x / math.sqrt(9 * d)) ** 3
        # For v > 1/8 the exponent below is at least -x^4/(54 d), so few draws need its logarithms.
        if v > 0.125 and x**4 < 54 * d * (1 - u):
            return 2 * d * v, used
        if v > 0 and math.log(u) < x * x / 2 + d * (1 - v + math.log(v)):
            return 2 * d * v, used
