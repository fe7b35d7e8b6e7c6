"""What samples of a function show: where it breaks, and how fast it grows."""

from collections.abc import Callable

import numpy as np

from learndyn.numerics.arrays import Array

OfOne = Callable[[Array], Array]

FARTHEST = 37.0
"""Deviations beyond which a Gaussian's density underflows."""
RADII = np.arange(0, FARTHEST, 0.125) + 1e-3


def _roughness(values: Array) -> tuple[Array, Array]:
    """Return the fourth differences about all but the outer four points, and their rounding."""
    with np.errstate(all="ignore"):
        rough = np.nan_to_num(np.abs(np.diff(values, 4)), nan=0, posinf=0)
        return rough, 1e-13 * (np.abs(values[:-4]) + np.abs(values[4:]))


def _located(f: OfOne, x: float, step: float, size: float) -> float:
    """Look ever closer, until the break is placed to rounding or its trace is lost in that."""
    offsets, scale = np.arange(-26, 27) + 0.37, max(abs(x), 1000 * step)
    while True:
        step /= 8
        values = f(x + step * offsets)
        rough, noise = _roughness(values)
        if not (rough > noise + 1e-14 * size).any():
            return round(x, 9 - round(np.log10(scale))) + 0.0
        x += step * offsets[2 + rough.argmax()]
        if step < 8e-14 * scale:
            return round(x, 12 - round(np.log10(scale))) + 0.0


def breaks(f: OfOne, low: float, high: float, step: float, most: int) -> list[float]:
    """Return up to ``most`` places where the value, the slope or the curvature jumps.

    Those nearest the middle come first. Two within ten steps show as one.
    """
    x = np.arange(low, high, step) + 0.37 * step
    values = f(x)
    rough, noise = _roughness(values)
    least = 1e-13 * min(np.nanmax(np.abs(values), initial=0), 1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(rough, 8, mode="edge"), 17)
    aside = np.minimum(around[:, :3].max(axis=1), around[:, -3:].max(axis=1))
    peaks = np.flatnonzero((around.argmax(axis=1) == 8) & (rough > 30 * aside + noise + least))
    peaks = peaks[np.argsort(np.abs(peaks - len(rough) / 2), kind="stable")][:most]
    sizes = [np.abs(values[max(i - 6, 0) : i + 11 : 16]).max() + rough[i] for i in peaks]
    return [_located(f, x[i + 2], step, size) for i, size in zip(peaks, sizes, strict=True)]


def radius(values: Array, power: int, depth: float) -> float | None:
    """Return where 1 + |f|^power, times the Gaussian, has fallen by e^-depth for good.

    ``values`` holds f at `RADII` along rays. It is divided by its typical size, so that a small
    function counts as a large one does. None means that the power has no average.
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
