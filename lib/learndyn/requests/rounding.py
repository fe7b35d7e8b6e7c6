"""What a simulation must round at finite N, and when that is worth a warning."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from learndyn.models.network import Model

NOTICEABLE = 0.05


def _moved(value: float, N: int) -> float | None:
    """Return the nearest multiple of 1/N, if that is noticeably far."""
    near = round(value * N) / N
    return near if abs(near - value) > NOTICEABLE * value else None


def between_steps(times: tuple[float, ...], N: int) -> Iterator[str]:
    """Yield a warning for the first time that lies far from any step."""
    for t in times:
        if (near := _moved(t, N)) is not None:
            yield f"t = {t:g} is measured at t = {near:g}, the nearest step at N = {N}"
            return


def roundings(model: Model, options: Mapping[str, Any]) -> Iterator[str]:
    """Yield a warning for each value that a simulation cannot come near."""
    N, alpha = options.get("N"), getattr(model, "alpha", math.inf)
    if N is None:  # an experiment
        return
    yield from between_steps(options["t"], N)
    if alpha < math.inf and (near := _moved(alpha, N)) is not None:
        yield f"alpha = {alpha:g} is simulated as {near:g}, the nearest whole set at N = {N}"
