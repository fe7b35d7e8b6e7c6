"""Building a `Request` from a model and raw options: choosing the method and checking limits."""

import functools
import importlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import choose
from learndyn.models.limits import Cost, Limits
from learndyn.models.network import Model, Phased
from learndyn.models.options import SimulationOptions, TheoryOptions
from learndyn.models.phases import unfolded
from learndyn.models.schedules.best_at import LISTS, entry_count, searched
from learndyn.models.schedules.search import SearchOptions
from learndyn.runs.registry import search
from learndyn.runs.registry.entries import Analysis, Method, Network
from learndyn.runs.registry.finite_size import FINITE_SIZE
from learndyn.runs.request import Axis, Described, Request
from learndyn.runs.searches import SEARCH, search_for, searches

Some = TypeVar("Some", bound=Request)

NETWORKS = {
    "perceptron": "learndyn.runs.registry.perceptron",
    "committee": "learndyn.runs.registry.committee",
    "learner": "learndyn.runs.registry.learner",
}
"""The module that lists each network's methods.

Each is imported by name, so that editing one does not change another network's cache keys.
"""
_ENTRIES = NETWORKS | {"experiment": "learndyn.runs.registry.experiment"}

SHORT_PLATEAU = 50
"""The length assumed for a plateau when a cost is estimated, since the true one is not known."""

SMALL_MEMORY_GB = 1
"""Up to this much memory, `auto` compares two methods by their time alone."""

_module = functools.cache(importlib.import_module)  # asked for at each point of a scan


def network(name: str) -> Network:
    return _module(_ENTRIES[choose("network", name, _ENTRIES)]).NETWORK


@functools.cache
def analyses(name: str) -> Mapping[str, Analysis]:
    """Return a network's analyses by name, including the search for a schedule."""
    declared = _module(network(name).analyses).ANALYSES
    return {**declared, SEARCH: search.entry(network(name))} if name in NETWORKS else declared


def methods(name: str, kind: str) -> Mapping[str, Method]:
    """Return a network's methods of one kind: ``theory``, ``simulation`` or ``analysis``."""
    if kind == "analysis":
        return analyses(name)
    return network(name).solvers if kind == "theory" else network(name).simulators


def options_of(name: str, kind: str) -> Any:
    """Return the class of a network's ``theory`` or ``simulation`` options."""
    return getattr(network(name), f"{kind}_options")


def method_of(described: Described) -> Method:
    """Return the `Method` that the JSON form of a `Request` names."""
    offered = methods(described["network"], described["kind"])
    return offered[choose("method", described["method"], offered)]


def restore(described: Described) -> Request:
    """Return the `Request` for a JSON form, without checking the limits or the method again."""
    name, kind, method = described["network"], described["kind"], method_of(described)
    options = method.options if isinstance(method, Analysis) else options_of(name, kind)
    parts = network(name).model.parse(described["model"]), options.parse(described["options"])
    over = tuple((key, tuple(values)) for key, values in described["over"])
    request = Request(kind, described["method"], *parts, over, described.get("linked", {}))
    return replace(request, run=method.run, may_diverge=described.get("may_diverge", False))


def _network_of(model: object) -> Network:
    if not isinstance(model, Model):
        raise InputError(f"should be a model, such as ld.Perceptron(), not {model!r}", "model")
    return network(model.network)


def check_search(model: Model, limits: Limits) -> None:
    """Raise InputError if a ``best_at`` is unsupported for this model, or too costly."""
    for number, (phase, stage) in enumerate(unfolded(model) if isinstance(model, Phased) else ()):
        for key in (key for key in searched(stage) if search.sets(phase, key)):
            cause = f"best_at cannot stand in a phase, as it sets {key} from t = 0"
            raise InputError(cause, "phases", number, key)
    for key in searched(getattr(model, "tested", model)) if getattr(model, "test", None) else ():
        if search.sets(dict(model)["test"], key):
            raise InputError("best_at cannot stand here, since nothing is trained", "test", key)
    if asked := search_for(model):
        method, path = analyses(model.network)[SEARCH], next(iter(searched(model))).split(".")
        if reason := method.refusal(asked.model, asked.options):
            raise Conflict(f"best_at does not apply: {reason}", *path)
        _with_cost(asked, method, limits, *path)


def admitted_searches(request: Request, limits: Limits) -> list[Request]:
    """Return the schedule searches that a `Request` needs. Raise InputError past the limits."""
    found = [
        analysis(each.model, SEARCH, each.options.describe(), limits) for each in searches(request)
    ]
    limits.check("curves", len(found))
    limits.afford(functools.reduce(Cost.then, (each.cost for each in found), Cost()))
    return found


def _pick(
    offered: Mapping[str, Method], model: Model, options: TheoryOptions | SimulationOptions
) -> str:
    """Return the name of the method that the options ask for, or of the first that applies."""
    try:
        wanted = choose("method", options.method, ["auto", *offered])
    except InputError as error:
        raise error.under("method") from None
    reasons, first = [], None
    for name in offered if wanted == "auto" else [wanted]:
        if reason := offered[name].refusal(model, options):
            reasons.append(f"'{name}' does not apply: {reason}")
        elif first:
            own, other = (offered[each].cost(model, options) for each in (first, name))
            fits = other.memory_gb() <= max(own.memory_gb(), SMALL_MEMORY_GB)
            return name if other.operations < own.operations and fits else first
        elif offered[name].if_cheaper:
            first = name
        else:
            return name
    if first:
        return first
    if wanted != "auto":
        raise InputError(reasons[0], "method")
    if isinstance(options, SimulationOptions):
        raise InputError(f"no simulator covers this model ({'; '.join(reasons)})")
    if options.at_finite_size:
        raise InputError(f"no theory covers this model at a finite N ({reasons[0]})", "N")
    raise InputError(
        "no theory covers this model, so it can only be simulated; in a figure, say theory: null "
        f"({'; '.join(reasons)})"
    )


def theory(model: Model, values: Mapping[str, Any], limits: Limits) -> Request:
    """Return the `Request` to solve a model, with its solver and cost, or raise InputError."""
    entry = _network_of(model)
    options = options_of(model.network, "theory").parse(values)
    check_search(model, limits)
    offered = {
        k: v for k, v in entry.solvers.items() if (k == FINITE_SIZE) == options.at_finite_size
    }
    if options.method in entry.solvers.keys() - offered.keys():
        cause = "is for N -> infinity: leave out N" if options.at_finite_size else "needs N"
        raise InputError(f"'{options.method}' {cause}", "method")
    method = _pick(offered, search.placeholder(model), options)
    return _with_cost(Request("theory", method, model, options), entry.solvers[method], limits)


def with_row_length(model: Model, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a simulation's raw options. A missing N becomes the length of a data set's rows."""
    dataset, given = (
        getattr(model, "dataset", None),
        {k: v for k, v in values.items() if k != "N" or v is not None},
    )
    return {"N": dataset.found.N} | given if dataset else given


def _default_inputs(model: Any) -> str:
    if getattr(model, "dataset", None):
        return "rows"
    keys = "clusters", "mixture", "spikes", "tokens", "spectrum", "fraction"
    is_plain = not any(getattr(model, key, None) for key in keys)
    return "binary" if model.restricted and is_plain else "gaussian"


def simulation(model: Model, values: Mapping[str, Any], limits: Limits) -> Request:
    """Return the `Request` to simulate a model, with its method and cost, or raise InputError."""
    entry = _network_of(model)
    options = options_of(model.network, "simulation").parse(with_row_length(model, values))
    limits.check("runs", options.runs, "runs")
    if model.network == "experiment":
        request = Request("simulation", "experiment", model, options)
        return _with_cost(request, entry.simulators["experiment"], limits)
    if options.inputs is None:
        options = options.model_copy(update={"inputs": _default_inputs(model)})
    elif options.inputs != "gaussian" and (options.inputs == "rows") != bool(
        getattr(model, "dataset", 0)
    ):
        raise InputError(
            "should be rows or gaussian with a dataset, and cannot be rows without", "inputs"
        )
    limits.check("steps", options.t[-1] * options.N, "N")
    check_search(model, limits)
    planned = search.placeholder(model)
    entry.check_simulation(planned, options)
    method = _pick(entry.simulators, planned, options)
    request = Request("simulation", method, model, options)
    return _with_cost(request, entry.simulators[method], limits, "N")


def analysis(model: Model, name: str, values: Mapping[str, Any], limits: Limits) -> Request:
    """Return the `Request` to run the analysis ``name``, with its cost, or raise InputError."""
    _network_of(model)
    offered = analyses(model.network)
    name = choose("analysis", name, offered)
    options = offered[name].options.parse(values)
    model = search.to_search(model, options) if isinstance(options, SearchOptions) else model
    check_search(model, limits)
    if reason := offered[name].refusal(search.placeholder(model), options):
        raise InputError(f"'{name}' does not apply: {reason}")
    return _with_cost(Request("analysis", name, model, options), offered[name], limits)


def _updates(request: Request) -> float:
    """Return the number of batch updates that a solver or an analysis computes one by one."""
    fraction, options = getattr(request.model, "fraction", 0), vars(request.options)
    if not fraction or request.kind == "simulation":
        return 0
    end = options["t"][-1] if "t" in options else options.get("horizon", 0)
    stops_early = "level" in options
    return (min(end, SHORT_PLATEAU) if stops_early else end) / fraction


def _with_cost(request: Request, method: Method, limits: Limits, *key: str) -> Request:
    """Return the `Request` with its function and cost set. Raise InputError past the limits."""
    try:
        cost = method.cost(search.placeholder(request.model), request.options)
    except ArithmeticError:
        raise InputError("its rates and times together leave the range of floating point") from None
    cost = replace(cost, updates=_updates(request), base_seconds=method.seconds)
    limits.afford(cost, *key)
    return replace(request, cost=cost, run=method.run)


def joined(points: Sequence[Some], over: tuple[Axis, ...], limits: Limits, linked: bool) -> Some:
    """Return one `Request` for a grid of parameters. The limits apply to its total cost.

    ``points`` has a `Request` for each grid point. If ``linked``, formulas may make them differ in
    keys other than the axes ``over``.
    """
    cost = functools.reduce(Cost.then, (point.cost for point in points))
    limits.afford(cost)
    request = replace(points[0], over=over, cost=cost)
    if linked and (changing := _changing(points, {key for key, _ in over})):
        request = replace(request, linked=changing)
    admitted_searches(request, limits)
    return request


def _changing(points: Sequence[Request], axes: set[str]) -> dict[str, list[Any]]:
    """Map each model key or option that varies to its values; {} if only ``axes`` vary."""
    described: list[Any] = [point.describe() for point in points]
    columns = {
        f"{part}.{key}": [each[part][key] for each in described]
        for part in ("model", "options")
        for key in described[0][part]
    }
    # A varied key may not hold the grid's number: a whole batch can become a fraction.
    rewritten = {k for k in axes & columns.keys() if any(isinstance(v, dict) for v in columns[k])}
    changing = {k: v for k, v in columns.items() if v.count(v[0]) < len(v) or k in rewritten}
    return changing if rewritten or changing.keys() - axes else {}


def quantities(request: Request) -> tuple[str, ...]:
    """Return the names of the quantities in a `Request`'s result that a figure can show."""
    entry = network(request.model.network)
    if request.kind == "analysis":
        declared = analyses(request.model.network)[request.method].gives
        return tuple(getattr(request.options, "gives", declared).split())
    names = entry.quantities(request.model) + getattr(request.options, "extra_quantities", ())
    for key in searched(request.model):
        entries = range(1, entry_count(request.model, key) + 1)
        names += tuple(f"{LISTS[key]}[{n}]" for n in entries) if key in LISTS else (key,)
    names = tuple(dict.fromkeys(names))
    if getattr(request.options, "runs", 1) > 1 or request.method == FINITE_SIZE:
        return (*names, *("{}_std{}{}".format(*name.partition("[")) for name in names))
    return names
