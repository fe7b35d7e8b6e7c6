"""What a simulation must round at finite N, and when that is worth a warning."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from learndyn.exceptions import InputError
from learndyn.models.dotted import RATES
from learndyn.models.network import Model

NOTICEABLE = 0.05

Stages = Sequence[tuple[float, Any]]


def _moved(value: float, N: float) -> float | None:
    """Return the nearest multiple of 1/N, if that is noticeably far."""
    near = round(value * N) / N
    return near if abs(near - value) > NOTICEABLE * value else None


def updates_by(committee: Any, t: float, N: int) -> int:
    """Return the number of updates after which a time is measured."""
    return round(t / committee.fraction if committee.fraction else t * N / committee.batch)


def stages_until(model: Any, end: float) -> Iterator[tuple[Any, float]]:
    """Yield each stage that begins by a time, with its last moment up to then."""
    stages = [(since, stage) for since, stage in model.stages if since <= end]
    ends = [since for since, _ in stages[1:]]
    yield from zip((stage for _, stage in stages), [*ends, end], strict=True)


def first_step(t: float, N: int, pace: float | None = None) -> int:
    """Return the step at which a jump comes: the nearest, or the first batch that starts after it.

    ``pace`` is the number of batches in a unit of time.
    """
    return round(min(t * N, 2.0**62)) if pace is None else math.ceil(min(t * pace, 2.0**62) - 1e-9)


def _changes(stages: Stages) -> Iterator[tuple[str, Sequence[float]]]:
    """Yield each key with the times at which it changes. A rate does so only to or from `local`."""
    for key in vars(stages[0][1]):
        values = [(t, getattr(stage, key)) for t, stage in stages]
        values = [(t, value == "local" if key in RATES else value) for t, value in values]
        yield key, [t for (_, before), (t, now) in itertools.pairwise(values) if now != before]


def check_durations(
    stages: Stages, flips: Sequence[float], end: float, N: int, pace: float | None
) -> None:
    """Refuse a value that cannot be averaged as a rate is, if whole steps miss its duration.

    ``flips`` are the jumps of the output noise. Under a batch fraction the theory takes the same
    updates as a simulation, so there a value only has to last for one of them.
    """
    fraction = getattr(stages[0][1], "fraction", 0)
    for key, times in [("teacher.flip", flips), *_changes(stages)]:
        for since, until in itertools.pairwise([0.0, *(t for t in times if t <= end)]):
            wanted = (until - since) * (pace or N)
            taken = first_step(until, N, pace) - first_step(since, N, pace)
            if wanted < 1 - 1e-9 if fraction else abs(taken - wanted) > NOTICEABLE * wanted:
                remedy = "a smaller fraction" if fraction else f"N > {N / wanted / NOTICEABLE:.2g}"
                raise InputError(
                    f"{key} keeps its value only from t = {since:.12g} to {until:.12g}, which is "
                    f"{wanted:.3g} {'steps' if pace is None else 'batches'}, and only whole ones "
                    f"can be taken. Take {remedy}",
                    "batch" if fraction else "N",
                )


def between_steps(times: tuple[float, ...], N: int, batch: int = 1) -> Iterator[str]:
    """Yield a warning for the first time that lies far from any update."""
    nearest = "step" if batch == 1 else f"batch of {batch}"
    for t in times:
        if (near := _moved(t, N / batch)) is not None:
            yield f"t = {t:g} is measured at t = {near:g}, the nearest {nearest} at N = {N}"
            return


def _of_spectrum(model: Any, N: int, end: float) -> Iterator[str]:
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


def _of_signs(model: Any, N: int) -> Iterator[str]:
    """A field is nearly Gaussian only if many binary inputs share its variance."""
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
    """Yield a warning for each value that a simulation cannot come near."""
    N, alpha = options.get("N"), getattr(model, "alpha", math.inf)
    if N is None:  # an experiment
        return
    if not (fraction := getattr(model, "fraction", 0)):
        yield from between_steps(options["t"], N, getattr(model, "batch", 1))
    elif (near := _moved(fraction, N)) is not None:
        yield f"batch.fraction = {fraction:g} is simulated as {near:g}, a whole batch at N = {N}"
    if alpha < math.inf and (near := _moved(alpha, N)) is not None:
        yield f"alpha = {alpha:g} is simulated as {near:g}, the nearest whole set at N = {N}"
    if getattr(model, "spectrum", None):
        yield from _of_spectrum(model, N, options["t"][-1])
        yield from _of_signs(model, N) if options["inputs"] == "binary" else ()
