"""Products with a binary training set that is never stored, taken eight components at a time."""

from collections.abc import Callable

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.random import word, words_for
from learndyn.simulators.fast.simd import LANES, add_rows, aligned

WORDS_BETWEEN_PAUSES = 128


@kernel()
def _project(
    key: np.uint64, words: int, first: int, vectors: Array, tables: Array, fields: Array
) -> None:
    """Add the binary inputs' dot products with ``vectors`` to ``fields``, a byte at a time.

    For each byte, the 256 signed sums of its weights are tabulated, and each input looks one up.
    """
    for w in range(len(vectors)):
        for place in range(8):
            for lane in range(LANES):
                tables[place, 0, lane] = 0.0
            for bit in range(8):
                for low in range(1 << bit):
                    for lane in range(LANES):
                        rest, weight = tables[place, low, lane], vectors[w, place, bit, lane]
                        tables[place, low, lane] = rest - weight
                        tables[place, low + (1 << bit), lane] = rest + weight
        for mu in range(len(fields)):
            add_rows(fields, mu, tables, word(key, mu * words + first + w))


@kernel()
def _combine(
    key: np.uint64,
    words: int,
    first: int,
    chosen: Indices,
    amounts: Array,
    buckets: Array,
    total: Array,
) -> None:
    """Set ``total`` to the sum of the chosen binary inputs, each times its amount.

    For each byte, the amounts are summed in 256 buckets, which then give its eight components.
    """
    for w in range(len(total)):
        for i in range(len(chosen)):
            bits, amount = word(key, chosen[i] * words + first + w), amounts[i]
            for place in range(8):
                buckets[place, (bits >> np.uint64(8 * place)) & np.uint64(255)] += amount
        for place in range(8):
            for bit in range(7, -1, -1):
                difference = 0.0
                for low in range(1 << bit):
                    high = buckets[place, low + (1 << bit)]
                    difference += high - buckets[place, low]
                    buckets[place, low] += high
                    buckets[place, low + (1 << bit)] = 0.0
                total[w, place, bit] = difference
            buckets[place, 0] = 0.0


class Patterns:
    """``count`` binary inputs (patterns) of N components +-1, generated from a random key."""

    def __init__(self, key: np.uint64, count: int, N: int, pause: Callable[[], None]) -> None:
        self.key, self.count, self.N, self.pause = key, count, N, pause
        self.words = words_for(N)

    def fields(self, vectors: Array) -> Array:
        """Return the field of each pattern (columns) on each of up to `LANES` vectors (rows)."""
        padded = np.zeros((64 * self.words, LANES))
        padded[: self.N, : len(vectors)] = np.transpose(vectors)
        by_word = padded.reshape(self.words, 8, 8, LANES)
        tables, fields = aligned(8, 256, LANES), aligned(self.count, LANES)
        for first in range(0, self.words, WORDS_BETWEEN_PAUSES):
            self.pause()
            part = by_word[first : first + WORDS_BETWEEN_PAUSES]
            _project(self.key, self.words, first, part, tables, fields)
        return fields.T[: len(vectors)].copy()

    def combination(self, amounts: Array) -> Array:
        """Return the sum of all patterns, each times its amount."""
        chosen = np.flatnonzero(amounts)
        amounts, buckets, total = amounts[chosen], np.zeros((8, 256)), np.empty((self.words, 8, 8))
        for first in range(0, self.words, WORDS_BETWEEN_PAUSES):
            self.pause()
            part = total[first : first + WORDS_BETWEEN_PAUSES]
            _combine(self.key, self.words, first, chosen, amounts, buckets, part)
        return total.ravel()[: self.N]
