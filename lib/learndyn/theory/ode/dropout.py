"""The average over the masks of dropout, as a weighted sum over a few of them.

A mask multiplies each output weight by 0 or by 1/(1 - q), whose mean is 1. Under the square or the
correlation loss, every average is a polynomial of degree 4 or less in those K factors. Expanded
around 1, a term in three or more factors then has the mean 0. So it is exact to drop or keep at
most two units at a time, and to leave the others at 1. That takes 2 K^2 + 1 masks in place of 2^K.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import helper

DROPPED, KEPT, MEAN = range(3)


class Masks(NamedTuple):
    patterns: Indices
    """(masks, K): DROPPED, KEPT or MEAN for each unit."""
    weights: Array
    """The factor on the probability of each pattern."""

    @classmethod
    def of(cls, model: FieldModel) -> "Masks":
        K, rows, weights = model.K, list[Indices](), list[float]()
        sizes = {2: 1, 1: 2 - K, 0: math.comb(K - 1, 2)} if model.mask_count < 2**K else {K: 1}
        for size, weight in sizes.items() if model.dropout != 0 else [(0, 1)]:
            for units in itertools.combinations(range(K), size):
                for choice in itertools.product((DROPPED, KEPT), repeat=size):
                    rows.append(np.full(K, MEAN))
                    rows[-1][list(units)] = choice
                    weights.append(weight)
        return cls(np.array(rows), np.array(weights, float))


@helper
def apply_mask(masks: Masks, number: int, dropout: float, factors: Array) -> float:
    """Multiply the first K ``factors`` by one of the masks, and return its weight."""
    weight = masks.weights[number]
    for i, choice in enumerate(masks.patterns[number]):
        if choice != MEAN:
            factors[i] *= (choice == KEPT) / (1 - dropout)
            weight *= 1 - dropout if choice == KEPT else dropout
    return weight
