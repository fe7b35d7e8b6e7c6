"""The registry's entry for the simulator `subspace`, which every network has."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from learndyn.models.limits import Cost
from learndyn.models.options import SimulationOptions
from learndyn.models.schedules.steps import updates_by
from learndyn.runs.registry.entries import Method

CostOf = Callable[[Any, Any], Cost]


def _axes(model: Any, options: SimulationOptions) -> int:
    """Return the number of directions that the student and the fixed vectors span in the end."""
    K, fixed = getattr(model, "K", 1), getattr(model, "teachers", 2)
    return fixed + K * (1 + updates_by(model, options.t[-1], options.N))


def _why_not(model: Any, options: SimulationOptions) -> str | None:
    if not (model.restricted and model.fraction and options.inputs == "gaussian"):
        return "it needs a finite alpha, Gaussian inputs, and a batch fraction or full batches"
    room = min(*model.bands.sizes(options.N), round(model.alpha * options.N))
    if (axes := _axes(model, options)) > room:
        return f"its updates need {axes} directions and examples, and there are {room}"
    return None


def entry(run: str, covers: frozenset[str], chain_cost: CostOf) -> Method:
    """Return the entry. ``chain_cost`` gives the cost of the gradients and the measurements."""

    def cost(model: Any, options: SimulationOptions) -> Cost:
        K, axes, bands = getattr(model, "K", 1), _axes(model, options), len(model.bands.values)
        columns, rest = model.alpha * options.N * model.token_count, chain_cost(model, options)
        products = axes * (2 * axes * (1 + bands) + K * bands * len(options.t)) * columns
        return replace(
            rest,
            operations=rest.operations + options.runs * (2 * products + 1e6 * axes),
            memory=rest.memory + 8 * columns * (axes * (1 + bands) + 8 * K + 8),
        )

    return Method(run=run, covers=covers, unsupported_reason=_why_not, cost=cost, if_cheaper=True)
