"""The registry's entry for `optimal_schedule`, which every network with an ODE offers."""

import re
from collections.abc import Mapping
from typing import Any

from learndyn.exceptions import InputError
from learndyn.models.limits import Cost
from learndyn.models.network import Model
from learndyn.models.schedules.best_at import (
    HIGHEST,
    LISTS,
    entry_count,
    following,
    searched,
    value_at,
    without_schedules,
)
from learndyn.models.schedules.search import SearchOptions
from learndyn.runs.registry.entries import Analysis, Network

SOLUTIONS = 50
"""A search costs about this many solutions of the ODEs per finite difference in its gradient."""
SMOOTH = re.compile(r"(E_(g|p|tr|task|cluster)|Q|R|w|bias|rho|D)(\[|$)")
"""Matches the quantities that an objective may use. The others are too rough for a gradient."""


def _why_no_search(model: Any, options: SearchOptions, names: tuple[str, ...]) -> str | None:
    if model.restricted:
        return "it needs fresh examples, and so alpha = inf"
    if getattr(model, "start", None) == "random":
        return "a random start's escape depends on N. Use an exact start with a perturbation"
    default = options.objective == "E_g"
    if default and any(getattr(stage, "loss", None) == "correlation" for _, stage in model.stages):
        return "it needs a positive E_g, which the correlation loss does not give, or an objective"
    used = options.objective_in(tuple(name for name in names if SMOOTH.match(name))).used
    for key in options.keys:
        for phase in (p for p in model.phases if p["from"] < options.horizon and sets(p, key)):
            return (
                f"it sets {key} up to its horizon, so the phase from t = {phase['from']:g} cannot"
            )
        if key not in LISTS:
            continue
        if "E_tr" in used or (used & {"E_g", "E_p"} and not sets(model.test or {}, key)):
            return (
                f"E_g is the mean under {key}, so the search would only pick the easiest entry. "
                f"Fix {key} under test, or give an objective, such as a sum of errors"
            )
        (low, high), count = options.bounds(key), entry_count(model, key)
        if count < 2 or count * low >= 1 or count * high <= 1:
            return f"its bounds leave no choice for the {count} entries of {key}"
        if count > 2 and high < 1 - (count - 1) * low:
            return f"it takes no highest for more than two entries of {key}; set lowest"
    return None


def sets(changes: Mapping[str, Any], key: str) -> bool:
    """Tell whether the keys of a phase, or of `test`, set this key or a part of it."""
    return any(f"{each}.".startswith(f"{key}.") or key.startswith(f"{each}.") for each in changes)


def to_search(model: Model, options: SearchOptions) -> Model:
    """Return the model for a search, which ignores the values that it gives the searched keys."""
    for key in options.keys:
        needed = {"task": "tasks", "mixture.weights": "mixture"}.get(key)
        if not (value_at(model, needed) if needed else key in type(model).model_fields):
            raise InputError(f"this model has no {needed or key} to optimise", "keys")
    return without_schedules(model, options.keys)


def entry(network: Network) -> Analysis:
    """Return the entry for `optimal_schedule`, which takes the models that the ODE solvers take."""
    solvers = [network.solvers[name] for name in ("ode", "quadrature") if name in network.solvers]

    def refusals(model: Model, options: SearchOptions) -> list[str | None]:
        return [each.refusal(model, network.theory_options(t=options.horizon)) for each in solvers]

    def why_not(model: Model, options: SearchOptions) -> str | None:
        if found := _why_no_search(model, options, network.quantities(model)):
            return found
        reasons = refusals(model, options)
        return reasons[-1] if all(reasons) else None

    def cost(model: Any, options: SearchOptions) -> Cost:
        """Return the search's cost. Large input eigenvalues need shorter time steps."""
        widest = max(model.bands.values)
        times = network.theory_options(t=min(options.horizon * max(widest, 1), 1e12))
        one = solvers[refusals(model, options).index(None)].cost(model, times)
        controls = sum(entry_count(model, key) for key in options.keys)
        copies = controls * min(options.pieces, one.output * widest) + 2
        return Cost(
            operations=SOLUTIONS * copies * (one.operations + 1e6 * options.pieces),
            memory=copies * one.memory + 8 * options.pieces * copies**2,
            output=options.pieces,
        )

    module = "perceptron" if network.model.network == "perceptron" else "field_model"
    return Analysis(
        run=f"theory.control.{module}.run",
        summary="Return the piecewise constant schedules that minimise E_g at `horizon`.",
        gives="E_g constant_eta constant_E_g",
        options=SearchOptions,
        covers=frozenset({"alpha", "order"}).union(
            *(each.covers for each in solvers)
        ),  # `why_not` has alpha
        unsupported_reason=why_not,
        cost=cost,
    )


def placeholder(model: Model) -> Model:
    """Return the model with any ``best_at`` replaced by a dummy schedule, for checks and costs."""
    dummies = {}
    for key, wanted in searched(model).items():
        usual, count = (
            max(min(wanted.highest or HIGHEST[key], 1), wanted.lowest),
            entry_count(model, key),
        )
        pieces = range(max(wanted.pieces, 2))
        dummies[key] = [usual / (1 + (piece + n) % 2) for piece in pieces for n in range(count)]
    return following(model, wanted.best_at, dummies) if dummies else model
