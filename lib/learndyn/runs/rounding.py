"""Warnings about times and sizes that a simulation must round at finite N."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from learndyn.models.network import Model
from learndyn.models.schedules.steps import NOTICEABLE, stages_until


def _rounded_if_far(value: float, N: float) -> float | None:
    """Return the nearest multiple of 1/N, or None if it is close to the value."""
    near = round(value * N) / N
    return near if abs(near - value) > NOTICEABLE * value else None


def between_steps(times: tuple[float, ...], N: int, batch: int = 1) -> Iterator[str]:
    """Yield a warning for the first of ``times`` that rounding to an update moves noticeably."""
    nearest = "step" if batch == 1 else f"batch of {batch}"
    for t in times:
        if (near := _rounded_if_far(t, N / batch)) is not None:
            yield f"t = {t:g} is measured at t = {near:g}, the nearest {nearest} at N = {N}"
            return


def _spectrum_warnings(model: Any, N: int, end: float) -> Iterator[str]:
    for number, (fraction, size) in enumerate(
        zip(model.bands.fractions, model.bands.sizes(N), strict=True), start=1
    ):
        if abs(size / N - fraction) > NOTICEABLE * fraction:
            yield (
                f"band {number} of the spectrum is simulated with {size} of the N = {N} "
                f"directions, in place of {fraction * N:.4g}"
            )
            break
    largest = max(
        stage.timeline.eta.peak(until) * max(stage.bands.values)
        for stage, until in stages_until(model, end)
    )
    if largest > N / 10:
        yield (
            f"eta times the largest eigenvalue is {largest:.4g}, more than a tenth of N = {N}: "
            "the theory, which needs it far below N, may not describe this simulation"
        )


def _binary_input_warnings(model: Any, N: int) -> Iterator[str]:
    """Yield a warning if too few binary inputs contribute to a field for it to be Gaussian."""
    values, fractions, shares = model.bands
    for lengths in fractions, shares:
        parts = [value * length for value, length in zip(values, lengths, strict=True)]
        squares = sum(
            part**2 / size for part, size in zip(parts, model.bands.sizes(N), strict=True)
        )
        if sum(parts) ** 2 * NOTICEABLE < squares:
            yield (
                f"about {sum(parts) ** 2 / squares:.2g} directions of the spectrum carry a field, "
                "so on binary inputs it is not Gaussian; E_g is that on Gaussian inputs"
            )
            return


def roundings(model: Model, options: Mapping[str, Any]) -> Iterator[str]:
    """Yield warnings if N noticeably rounds a time or a size, or is too small for a spectrum."""
    N, alpha = options.get("N"), getattr(model, "alpha", math.inf)
    if N is None:  # a user-written simulator
        return
    if not (fraction := getattr(model, "fraction", 0)):
        yield from between_steps(options["t"], N, getattr(model, "batch", 1))
    elif (near := _rounded_if_far(fraction, N)) is not None:
        yield f"batch.fraction = {fraction:g} is simulated as {near:g}, a whole batch at N = {N}"
    if alpha < math.inf and (near := _rounded_if_far(alpha, N)) is not None:
        yield f"alpha = {alpha:g} is simulated as {near:g}, the nearest whole set at N = {N}"
    if getattr(model, "optimiser_name", None) == "sign" and options["inputs"] == "binary":
        yield "sign descent learns faster on binary inputs than on the Gaussian ones of its theory"
    if getattr(model, "spectrum", None):
        yield from _spectrum_warnings(model, N, options["t"][-1])
        yield from _binary_input_warnings(model, N) if options["inputs"] == "binary" else ()
