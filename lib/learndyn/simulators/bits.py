"""Random bits that can be drawn again at will, so that patterns need no storage."""

import numpy as np

from learndyn.components.arrays import Array
from learndyn.components.compiled import helper


@helper
def word(key: np.uint64, counter: int) -> np.uint64:
    """Return 64 random bits: the output number ``counter`` of splitmix64 seeded with ``key``."""
    z = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def words_for(N: int) -> int:
    """Return the words in a pattern. Word w of pattern mu has the counter mu * this + w."""
    return (N + 63) // 64


@helper
def fill_signs(key: np.uint64, mu: int, xi: Array) -> None:
    """Write out pattern mu: +1 at each set bit, and -1 at the others."""
    N = len(xi)
    for w in range(words_for(N)):
        bits = word(key, mu * words_for(N) + w)
        for bit in range(min(64, N - 64 * w)):
            xi[64 * w + bit] = 2.0 * (bits >> np.uint64(bit) & np.uint64(1)) - 1.0
