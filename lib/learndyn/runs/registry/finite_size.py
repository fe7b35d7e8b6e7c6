"""The registry's entry for the solver `finite-size`, which every network has."""

from collections.abc import Callable
from typing import Any

from learndyn.models.limits import Cost
from learndyn.models.options import TheoryOptions
from learndyn.runs.registry.entries import Method

FINITE_SIZE = "finite-size"
MOST_VARIABLES = 600
"""The most order parameters. Each has a covariance with every other."""


def variables(model: Any) -> int:
    K = getattr(model, "K", 1) * (2 if model.momentum_time else 1)
    return len(model.bands.values) * K * (K + 1 + 2 * getattr(model, "M", 1)) // 2 + 2 * K


def why_too_large(model: Any, N: int) -> str | None:
    if (count := variables(model)) > MOST_VARIABLES:
        return f"it takes {MOST_VARIABLES} order parameters at most, not {count}"
    units = getattr(model, "K", 1) + getattr(model, "M", 1)
    if min(model.bands.sizes(N)) <= units:
        return f"it needs more than K + M = {units} of the N directions in each band"
    return None


def cost(model: Any, end: float, times: int, paths: int, velocity: float) -> Cost:
    """Return a bound on the cost, given the operations of one evaluation of the equations."""
    size, stages = variables(model), [stage for _, stage in model.stages]
    rate = max(r.peak(end) * max(s.bands.values) for s in stages for r in s.timeline[:-3])
    rate += 1 / (model.momentum_time or float("inf"))
    slows = model.network == "perceptron" and not model.timeline.gamma and not model.normalise
    steps = times + 100 + (0 if slows else 4 * end * rate)
    each = (30 * size + 4 * paths) * velocity + 3e7 + 2e4 * size**2
    return Cost(
        operations=steps * each,
        memory=200 * size * (8192 + 4 * paths) + 32 * times * size**2,
        output=(4 * times + paths) * size,
    )


def entry(
    module: str,
    covers: frozenset[str],
    why_not: Callable[[Any, Any], str | None],
    velocity: Callable[[Any], float],
) -> Method:
    def refusal(model: Any, options: TheoryOptions) -> str | None:
        if model.fraction:
            return "it does not cover a batch that grows with N"
        return why_not(model, options) or why_too_large(model, options.N or 0)

    return Method(
        run=f"theory.finite_size.{module}.run",
        covers=covers,
        unsupported_reason=refusal,
        cost=lambda m, o: cost(m, o.t[-1], len(o.t), o.paths, velocity(m)),
    )
