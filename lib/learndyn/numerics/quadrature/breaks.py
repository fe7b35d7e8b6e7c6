"""Finding a function's breakpoints and its rate of growth from samples of it."""

from collections.abc import Callable

import numpy as np

from learndyn.numerics.arrays import Array

ArrayFunction = Callable[[Array], Array]

FARTHEST = 37.0
"""The number of standard deviations beyond which a Gaussian's density underflows."""
RADII = np.arange(0, FARTHEST, 0.125) + 1e-3


def _fourth_differences(values: Array) -> tuple[Array, Array]:
    """Return the absolute fourth differences of n values and their rounding errors, (n - 4,)."""
    with np.errstate(all="ignore"):
        rough = np.nan_to_num(np.abs(np.diff(values, 4)), nan=0, posinf=0)
        return rough, 1e-13 * (np.abs(values[:-4]) + np.abs(values[4:]))


def _refine_position(f: ArrayFunction, x: float, step: float, size: float) -> float:
    """Return the position of a breakpoint near x, resampling finer until rounding prevents it."""
    offsets, scale = np.arange(-26, 27) + 0.37, max(abs(x), 1000 * step)
    while True:
        step /= 8
        values = f(x + step * offsets)
        rough, noise = _fourth_differences(values)
        if not (rough > noise + 1e-14 * size).any():
            return round(x, 9 - round(np.log10(scale))) + 0.0
        x += step * offsets[2 + rough.argmax()]
        if step < 8e-14 * scale:
            return round(x, 12 - round(np.log10(scale))) + 0.0


def find_breaks(f: ArrayFunction, low: float, high: float, step: float, limit: int) -> list[float]:
    """Return up to ``limit`` positions where the value, the slope or the curvature jumps.

    Those nearest the middle of the range come first. Two breakpoints within ten steps are found as
    one.
    """
    x = np.arange(low, high, step) + 0.37 * step
    values = f(x)
    rough, noise = _fourth_differences(values)
    floor = 1e-13 * min(np.nanmax(np.abs(values), initial=0), 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(rough, 8, mode="edge"), 17)
    background = np.minimum(windows[:, :3].max(axis=1), windows[:, -3:].max(axis=1))
    peaks = np.flatnonzero(
        (windows.argmax(axis=1) == 8) & (rough > 30 * background + noise + floor)
    )
    peaks = peaks[np.argsort(np.abs(peaks - len(rough) / 2), kind="stable")][:limit]
    sizes = [np.abs(values[max(i - 6, 0) : i + 11 : 16]).max() + rough[i] for i in peaks]
    return [_refine_position(f, x[i + 2], step, size) for i, size in zip(peaks, sizes, strict=True)]


def radius(values: Array, power: int, depth: float) -> float | None:
    """Return the |z| beyond which (1 + |f|)^power phi(z) stays below e^-depth of its peak.

    phi is the Gaussian density. ``values``, (rays, len(RADII)), holds f along rays from z = 0. It
    is divided by its typical size, so its scale does not matter. None means that the average
    diverges.
    """
    with np.errstate(all="ignore"):
        sizes = np.fmax.reduce(np.abs(values).reshape(-1, len(RADII)))
        weighted = sizes * np.exp(-(RADII**2) / 4)
        typical = weighted[np.isfinite(weighted)].max(initial=0) or 1
        tail = power * np.log1p(sizes / typical) - RADII**2 / 2
    finite = np.logical_and.accumulate(np.isfinite(tail))
    if not finite.any():
        return None
    tail = tail[finite]
    last = np.flatnonzero(tail > tail.max() - depth)[-1]
    rising = len(tail) < len(RADII) and len(tail) > 1 and tail[-1] > tail[-2]
    return None if last == len(tail) - 1 or rising else float(RADII[last + 1])
