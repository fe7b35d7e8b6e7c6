"""The copies' past Gaussians and pushes, and sums over them.

Arrays have one column for each token of each copy. No sum goes through BLAS, so no result depends
on the number of threads.
"""

import math

import numpy as np
from numpy.typing import NDArray

from learndyn.numerics.arrays import Array, Indices, Mask
from learndyn.numerics.compiling.jit import kernel
from learndyn.theory.mean_field.samples import UNIT, Codes, largest

Singles = NDArray[np.float32]
Columns = NDArray[np.uint32]

BLOCK = 4096
"""The columns summed at a time: few enough for the CPU's cache and for single precision."""
SINGULAR = 1e-6
"""A push counts as a combination of earlier ones if under this fraction of its square is new."""

_REORDER = {"reassoc", "contract"}


@kernel(fastmath=_REORDER)
def gaussian_sums(codes: Codes, g: Singles) -> Array:
    """Return g z^T, for rows g of order 1 and the past Gaussians z in ``codes``."""
    sums = np.zeros((len(g), len(codes)))
    for start in range(0, g.shape[1], BLOCK):
        for s in range(len(codes)):
            row = codes[s, start : start + BLOCK]
            for i in range(len(g)):
                part, total = g[i, start : start + BLOCK], np.float32(0)
                for n in range(len(part)):
                    total += part[n] * np.float32(row[n])
                sums[i, s] += UNIT * total
    return sums


@kernel(fastmath=_REORDER)
def add_gaussians(codes: Codes, weights: Array, x: Array) -> None:
    """Add ``weights`` times the Gaussians in ``codes`` to the rows of x."""
    scale, totals = 1e-300, np.empty((len(x), BLOCK), np.float32)
    for weight in weights.flat:
        scale = max(scale, abs(weight))
    for start in range(0, x.shape[1], BLOCK):
        totals.fill(0)
        for s in range(len(codes)):
            row = codes[s, start : start + BLOCK]
            for i in range(len(x)):
                total, factor = totals[i], np.float32(weights[i, s] / scale)
                for n in range(len(row)):
                    total[n] += factor * np.float32(row[n])
        for i in range(len(x)):
            part, total = x[i, start : start + BLOCK], totals[i]
            for n in range(len(part)):
                part[n] += scale * UNIT * total[n]


@kernel()
def prepare(
    pushes: Array, visited: Mask, g: Singles, drawn: Singles, own: Array, gain: float
) -> float:
    """Set g to the pushes over their largest size, which is returned. For the visited copies only,
    set ``drawn`` to the same, and ``own`` to the pushes times ``gain``. All have the same shape."""
    size = largest(pushes.ravel()) + 1e-300
    for i in range(len(pushes)):
        for n in range(len(visited)):
            g[i, n] = pushes[i, n] * (1 / size)
            drawn[i, n], own[i, n] = g[i, n] * visited[n], gain * pushes[i, n] * visited[n]
    return size


@kernel()
def _store(g: Singles, columns: Columns, sizes: Singles) -> int:
    """Store the nonzero entries of g and their columns, and return their number."""
    count = 0
    for n in range(len(g)):
        columns[count], sizes[count] = n, g[n]
        count += g[n] != 0
    return count


@kernel(fastmath=_REORDER)
def _components(H: Array, starts: Indices, columns: Columns, sizes: Singles, g: Singles) -> Array:
    """Return H^-1 times the sums of g with each stored row; 0 where a pivot is missing."""
    v = np.zeros(len(starts) - 1)
    for s in range(len(v)):
        at, size = columns[starts[s] : starts[s + 1]], sizes[starts[s] : starts[s + 1]]
        total = 0.0
        if len(size) == len(g):
            for n in range(len(size)):
                total += np.float64(size[n]) * g[n]
        else:
            for n in range(len(size)):
                total += np.float64(size[n]) * g[at[n]]
        for r in range(s):
            total -= H[s, r] * v[r]
        v[s] = total / H[s, s] if H[s, s] else 0.0
    return v


@kernel(fastmath={"contract"})
def _add_rows(
    H: Array, starts: Indices, columns: Columns, sizes: Singles, v: Array, x: Array
) -> None:
    """Add v H^-1 times the stored rows to x. This overwrites v."""
    for s in range(len(v) - 1, -1, -1):
        at, size = columns[starts[s] : starts[s + 1]], sizes[starts[s] : starts[s + 1]]
        weight = v[s] / H[s, s] if H[s, s] else 0.0
        for r in range(s):
            v[r] -= H[s, r] * weight
        if len(size) == len(x):
            for n in range(len(size)):
                x[n] += weight * size[n]
        else:
            for n in range(len(size)):
                x[at[n]] += weight * size[n]


@kernel(fastmath=_REORDER)
def squares(g: Singles) -> Array:
    """Return g g^T, in double precision."""
    sums = np.empty((len(g), len(g)))
    for i in range(len(g)):
        for k in range(i + 1):
            total = 0.0
            for n in range(g.shape[1]):
                total += np.float64(g[i, n]) * g[k, n]
            sums[i, k] = sums[k, i] = total
    return sums


class Pushes:
    """An orthonormal basis Phi for the past pushes, as Phi = H^-1 times stored rows.

    Most copies have no visit in a step, so the rows are sparse, and H is their Cholesky factor.
    Large batches give pushes that are almost combinations of earlier ones. With ``dense``, only the
    new part of such a push is stored, which keeps H well conditioned.
    """

    def __init__(self, rows: int, capacity: int, dense: bool) -> None:
        self.count, self._dense = 0, dense
        self._H, self._starts = np.zeros((rows, rows)), np.zeros(rows + 1, np.int64)
        self._columns, self._sizes = np.empty(capacity, np.uint32), np.empty(capacity, np.float32)

    def components(self, g: Singles) -> Array:
        """Return Phi g."""
        return _components(self._H, self._starts[: self.count + 1], self._columns, self._sizes, g)

    def add(self, weights: Array, x: Array) -> None:
        """Add the first rows of Phi, times the weights, to x."""
        _add_rows(self._H, self._starts, self._columns, self._sizes, weights.copy(), x)

    def append(self, g: Singles) -> None:
        """Add a row to Phi for the push g. That row is 0 if g has no new part."""
        i, row, square = self.count, self.components(g), squares(g[None]).item()
        least = SINGULAR * square
        if self._dense and np.sum(row**2) > square / 2:
            self.add(-row, rest := g.astype(float))
            g = rest.astype(np.float32)
            row, square = self.components(g), squares(g[None]).item()
        end = self._starts[i]
        if (pivot := square - np.sum(row**2)) > least:
            self._H[i, :i], self._H[i, i] = row, math.sqrt(pivot)
            if end + len(g) >= len(self._sizes):  # by chance, far more visits than expected
                self._columns, self._sizes = (
                    np.resize(each, end + 2 * len(g)) for each in (self._columns, self._sizes)
                )
            end += _store(g, self._columns[end:], self._sizes[end:])
        self._starts[i + 1], self.count = end, i + 1


def lower_root(covariance: Array, scales: Array) -> Array:
    """Return a Cholesky factor, without the columns whose pivot is tiny against ``scales``."""
    root, rest = np.zeros(covariance.shape), covariance.copy()
    for k in range(len(root)):
        if rest[k, k] > SINGULAR * scales[k]:
            root[k:, k] = rest[k:, k] / math.sqrt(rest[k, k])
            rest -= np.outer(root[:, k], root[:, k])
    return root
