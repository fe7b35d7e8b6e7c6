"""The order in which a run uses the examples of a fixed training set."""

from typing import Any

import numpy as np

from learndyn.numerics.arrays import Indices
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.random import uniform
from learndyn.numerics.timeline import Piece


@kernel()
def _with_replacement(key: np.uint64, numbers: Indices, size: int) -> None:
    """Overwrite each step index in ``numbers`` with a random example's index below ``size``."""
    for i, number in enumerate(numbers):
        numbers[i] = int((1 - uniform(key, number)[0]) * size)


class Order:
    """Numbers the examples of each update. A ``size`` of 0 stands for fresh examples."""

    def __init__(self, model: Any, size: int, key: np.uint64) -> None:
        self._size, self._key, self._in_epochs = size, key, model.in_epochs
        self._shuffles = model.order == "shuffle" and model.batch != "full"
        self._epoch, self._permutation = -1, np.arange(0)

    def numbers(self, piece: Piece) -> Indices:
        """Return the numbers of the examples that the updates in ``piece`` use, in order."""
        numbers = np.arange(piece.start * piece.batch, piece.stop * piece.batch)
        if not self._in_epochs:
            if self._size:
                _with_replacement(self._key, numbers, self._size)
            return numbers
        if not self._shuffles:  # the examples are independent, so any fixed order is a random one
            return numbers % self._size
        first = int(numbers[0])
        for epoch in range(first // self._size, int(numbers[-1]) // self._size + 1):
            if epoch != self._epoch:
                generator = np.random.default_rng([int(self._key), epoch])
                self._epoch, self._permutation = epoch, generator.permutation(self._size)
            begins = epoch * self._size
            within = numbers[max(begins - first, 0) : begins + self._size - first]
            within[:] = self._permutation[within - begins]
        return numbers
