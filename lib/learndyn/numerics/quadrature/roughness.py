"""Finding where a function of several Gaussian fields varies too fast for a quadrature.

The fields are y = root z, with z a unit Gaussian. A formula is bounded in boxes of z, so no narrow
peak or step is missed. A Python function is sampled along `LINES` random lines, so a peak is missed
if no line crosses it, or if it is thinner than the spacing of the samples.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from learndyn.models.functions.function import Function
from learndyn.models.functions.intervals import Interval, enclose
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.pointers import CompiledFunction
from learndyn.numerics.quadrature import breaks

MAX_BOXES = 8192
LINES, SPACING = 256, 2.0**-9


class Roughness(NamedTuple):
    """For n regions of z: each one's probability, and the height of what a grid misses there."""

    probabilities: Array
    heights: Array
    broken: bool
    """Whether the function has a kink or a jump."""

    def share(self, mean_square: float, rarer_than: float = 1.0) -> float:
        """Bound the relative error of <f^2> from the worst regions, of total chance rarer_than."""
        order = np.argsort(-self.heights)
        probabilities = np.diff(
            np.minimum(np.cumsum(self.probabilities[order]), rarer_than), prepend=0
        )
        heights = self.heights[order][probabilities > 0]
        with np.errstate(all="ignore"):
            heights = heights / np.sqrt(mean_square)
            return float(
                np.nan_to_num(
                    probabilities[probabilities > 0] @ (heights * (heights + 2)), nan=np.inf
                )
            )


def roughness(function: CompiledFunction, root: Array, step: float) -> Roughness:
    """Return the `Roughness` of a user's function for a grid with this spacing in z."""
    assert function.given is not None
    if function.given.formula is None:
        return _along_lines(function, root, step)
    return _in_boxes(function.given, root, step)


def _in_boxes(given: Function, root: Array, step: float) -> Roughness:
    """Return a formula's `Roughness`, bisecting the roughest boxes down to a width of ``step``."""
    used = [name in given.parsed.used for name in given.given]
    size = np.abs(root)[:, np.abs(root[used]).sum(axis=0) > 0]
    root = root[:, np.abs(root[used]).sum(axis=0) > 0]
    parameters = given.parameter_values
    spacing = [*(step / 2 * np.hypot.reduce(size, axis=1, initial=0)), *parameters]

    def rough_boxes(centre: Array, half: Array) -> Array:
        """Return the rough boxes as columns of centre, half sides, probability, height, broken."""
        middles, reaches = root @ centre, size @ half
        sides = [Interval(y - d, y + d) for y, d in zip(middles, reaches, strict=True)]
        bounds = enclose(given.parsed, [*sides, *parameters], spacing)
        probability = special.ndtr(half - np.abs(centre)) - special.ndtr(-half - np.abs(centre))
        rows = np.vstack([centre, half, probability.prod(axis=0), bounds.rough, bounds.broken])
        return rows[:, (rows[-2] > 0) & (rows[-3] > 0)]

    count = root.shape[1]
    boxes = rough_boxes(np.zeros((count, 1)), np.full((count, 1), breaks.FARTHEST))
    for _ in range(200):
        half, (probability, height, _) = boxes[count:-3], boxes[-3:]
        divisible = half.max(axis=0, initial=0) > step
        priority = np.where(divisible, np.sqrt(probability.clip(max=1e-3)) * height, 0)
        chosen = np.argsort(-priority, kind="stable")[: min(np.count_nonzero(priority), 512)]
        if not len(chosen) or len(probability) > MAX_BOXES:
            break
        centre, half = boxes[:count, chosen], half[:, chosen]
        shift = half / 2 * (np.arange(count)[:, None] == half.argmax(axis=0))
        parts = rough_boxes(np.hstack([centre - shift, centre + shift]), np.tile(half - shift, 2))
        boxes = np.hstack([np.delete(boxes, chosen, axis=1), parts])
    return Roughness(boxes[-3], boxes[-2], bool(boxes[-3] @ boxes[-1] > 1e-30))


def _along_lines(function: CompiledFunction, root: Array, step: float) -> Roughness:
    """Return a Python function's `Roughness`, from how well polynomials fit it on random lines."""
    random, count = np.random.default_rng(0), max(round(2 * step / SPACING), 16)
    origins, directions = random.standard_normal((2, LINES, root.shape[1], 1))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    origins -= directions * (origins * directions).sum(axis=1, keepdims=True)
    s = (np.arange(count * math.ceil(16 / SPACING / count)) + 1 / math.pi) * SPACING - 8
    basis = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, count), 9))[0]
    heights, broken = [], False
    for number, (origin, direction) in enumerate(zip(origins, directions, strict=True)):

        def f(s: Array, origin: Array = origin, direction: Array = direction) -> Array:
            return function.unchecked(root @ (origin + direction * s))[0]

        values = np.nan_to_num(f(s), nan=0, posinf=0, neginf=0).reshape(-1, count)
        heights.append(np.ptp(values - values @ basis @ basis.T, axis=1))
        broken = broken or (number < 16 and bool(breaks.find_breaks(f, -8, 8, 2 * SPACING, 1)))
    probabilities = np.diff(special.ndtr(np.append(s[::count], s[-1]))) / LINES
    return Roughness(np.tile(probabilities, LINES), np.concatenate(heights), broken)
