"""The registry's entry for `optimal_schedule`, which every network with an ODE offers."""

from typing import Any

from learndyn.models.limits import Cost
from learndyn.models.network import Model
from learndyn.models.schedules.best_at import best_at, following
from learndyn.runs.registry.entries import Analysis, Network
from learndyn.runs.searches import SearchOptions

SOLUTIONS = 50
"""A search costs about this many solutions of the ODEs per finite difference in its gradient."""


def _why_no_search(model: Any, options: SearchOptions) -> str | None:
    if model.restricted:
        return "it needs fresh examples, and so alpha = inf"
    if getattr(model, "start", None) == "random":
        return "a random start's escape depends on N. Use an exact start with a perturbation"
    if any(getattr(stage, "loss", None) == "correlation" for _, stage in model.stages):
        return "it needs a positive E_g, which the correlation loss does not give"
    for phase in model.phases:
        if phase["from"] < options.horizon and any(key.split(".")[0] == "eta" for key in phase):
            return f"it sets eta up to its horizon, so the phase from t = {phase['from']:g} cannot"
    return None


def entry(network: Network) -> Analysis:
    """Return the entry for `optimal_schedule`, which takes the models that the ODE solvers take."""
    solvers = [network.solvers[name] for name in ("ode", "quadrature") if name in network.solvers]

    def refusals(model: Model, options: SearchOptions) -> list[str | None]:
        return [each.refusal(model, network.theory_options(t=options.horizon)) for each in solvers]

    def why_not(model: Model, options: SearchOptions) -> str | None:
        if found := _why_no_search(model, options):
            return found
        reasons = refusals(model, options)
        return reasons[-1] if all(reasons) else None

    def cost(model: Any, options: SearchOptions) -> Cost:
        """Return the search's cost. Large input eigenvalues need shorter time steps."""
        widest = max(model.bands.values)
        times = network.theory_options(t=min(options.horizon * max(widest, 1), 1e12))
        one = solvers[refusals(model, options).index(None)].cost(model, times)
        copies = min(options.pieces, one.output * widest) + 2
        return Cost(
            operations=SOLUTIONS * copies * (one.operations + 1e6 * options.pieces),
            memory=copies * one.memory + 8 * options.pieces * copies**2,
            output=options.pieces,
        )

    module = "perceptron" if network.model.network == "perceptron" else "field_model"
    return Analysis(
        run=f"theory.control.{module}.run",
        summary="Return the rate, constant on equal intervals, that minimises E_g at `horizon`.",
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
    if (wanted := best_at(model)) is None:
        return model
    usual = min(wanted.highest, 1)
    rates = [usual / (1 + piece % 2) for piece in range(max(wanted.pieces, 2))]
    return following(model, wanted.best_at, rates)
