"""Running everything in a record again, with today's code and without the cache."""

import copy
import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from learndyn import sources
from learndyn.audit import causes
from learndyn.audit.verdicts import Outcome
from learndyn.exceptions import InputError, SolverError
from learndyn.figures.spec.figure import PANELS
from learndyn.models.base import as_list, as_number, choose
from learndyn.models.functions.function import in_files
from learndyn.models.limits import Limits, available_cores
from learndyn.models.schedules.best_at import following
from learndyn.paths import EXPORTS
from learndyn.pipeline.cache import manifests, recipes, records, seal, sketch, storage
from learndyn.pipeline.cache.records import FigureRecord, Record, RunRecord
from learndyn.pipeline.jobs.compute import compute
from learndyn.pipeline.jobs.render import render
from learndyn.runs.execute import COUNTED_FROM_ONE, execute
from learndyn.runs.registry import lookup
from learndyn.runs.request import Described, Request

AS_GOOD = 1e-3


@dataclass
class Repeat:
    """How one run, or the plot, compares with its record."""

    outcome: Outcome
    notes: list[str]


class Recomputer:
    """Repeats runs; one that several files share is repeated once."""

    def __init__(self, code: Sequence[Path], limits: Limits) -> None:
        self.code, self.limits = code, limits
        self._done: dict[str, tuple[Repeat, xr.Dataset | None]] = {}

    def __call__(self, record: Record) -> dict[str, Repeat]:
        """Return the outcome of each run by its key, and of a figure's ``plot``."""
        runs = record["runs"] if record["type"] == "figure" else {record["key"]: record}
        searches = {key: each for run in runs.values() for key, each in run.get("runs", {}).items()}
        outcomes = {key: self._once(search)[0] for key, search in searches.items()}
        done = {key: self._once(run) for key, run in runs.items()}
        outcomes |= {key: repeat for key, (repeat, _) in done.items()}
        datasets = {key: dataset for key, (_, dataset) in done.items() if dataset is not None}
        identical = all(outcomes[key].outcome == "identical" for key in runs)
        # A panel of the user's own is code that the record names, so such a plot is not redrawn.
        if record["type"] == "figure" and identical and not records.own_functions(record):
            outcomes["plot"] = _redraw(record, datasets)
        return outcomes

    def _once(self, record: RunRecord) -> tuple[Repeat, xr.Dataset | None]:
        text = records.encode(record)
        if text not in self._done:
            try:
                self._done[text] = self._repeat(record)
            except (InputError, SolverError) as error:
                self._done[text] = Repeat("not recomputed", [str(error)]), None
        return self._done[text]

    def _repeat(self, record: RunRecord) -> tuple[Repeat, xr.Dataset]:
        described, notes = self._with_supplied_code(record)
        request = _checked(described, self.limits)
        recipe = recipes.for_run(request.describe())
        searches = [copy.copy(search) for search in record.get("runs", {}).values()]
        for search in searches:  # a run follows the recorded schedule, whatever a search finds now
            search["request"] = self._with_supplied_code(search)[0]
        threads = self.limits.threads(request.cost, available_cores())
        dataset, fresh = compute(request, recipe, threads, searches)
        changes = [*causes.software(record, recipe), *manifests.changes(record.get("reads", {}))]
        notes += [cause for cause in changes if not cause.endswith(".py changed")]
        # Variables and coordinates that were added since have no part in the recorded digest.
        then = dataset.drop_vars(set(dataset.data_vars) - record["sketch"].keys())
        unnumbered = then.drop_vars(COUNTED_FROM_ONE, errors="ignore")
        same = record["arrays"] in map(storage.arrays_digest, (then, unnumbered))
        if same and record.get("numbers") == fresh.get("numbers"):
            repeat = Repeat("identical", [])
        elif "numbers" in fresh:
            repeat = self._as_good(request, record, fresh["numbers"]["E_g"]["value"], notes)
        else:
            repeat = _compared(record, fresh, notes)
        return repeat, storage.from_bytes(storage.to_bytes(then, fresh))

    def _as_good(
        self, search: Request, record: RunRecord, least: float, notes: list[str]
    ) -> Repeat:
        """Judge a schedule by the error that it reaches: rounding moves the rates far more."""
        numbers, horizon = record.get("numbers", {}), search.options.describe()["horizon"]
        model = following(search.model, horizon, as_list(numbers.get("eta", {}).get("values")))
        reached = execute(lookup.theory(model, {"t": horizon}, self.limits)).E_g.item()
        stated = as_number(numbers.get("E_g", {}).get("value"))
        if np.allclose([stated, least], reached, AS_GOOD, 0):
            return Repeat("equal", [f"its schedule is as good, within {AS_GOOD:g} in E_g", *notes])
        cause = f"its schedule gives E_g = {reached:.4g}, its record says {stated:.4g}"
        return Repeat("different", [f"{cause}, and a search now finds {least:.4g}", *notes])

    def _with_supplied_code(self, record: RunRecord) -> tuple[Described, list[str]]:
        """Put the files that the user supplied in the place of those that the record names."""
        request = copy.deepcopy(record["request"])
        for function in in_files(request):
            named = str(function.get("file"))
            choices = [path for path in self.code if path.name == Path(named).name] or self.code
            if len(choices) != 1:
                cause = f"it needs the code in {named}"
                raise InputError(f"{cause}. If you trust your copy, pass it with --code")
            function["file"] = os.path.relpath(choices[0])
        lookup.network(request["network"]).model.parse(request["model"])
        files = [function["file"] for function in in_files(request)]
        recorded = {digest for name, digest in record["code"].items() if name.endswith(".py")}
        supplied = {s.digest for file in files for s in sources.local_closure(Path(file)).values()}
        return request, [
            f"{file} is not the recorded code" for file in files if recorded != supplied
        ]


def _compared(record: RunRecord, fresh: RunRecord, notes: list[str]) -> Repeat:
    if not sketch.differences(record["sketch"], fresh["sketch"]):
        within = f"within {sketch.TOLERANCE:g}, relative (absolute below {sketch.FLOOR:g})"
        return Repeat("equal", [within, *notes])
    request = fresh["request"]
    drift = 0 if request["kind"] == "simulation" else lookup.network(request["network"]).drift
    if not (moved := sketch.differences(record["sketch"], fresh["sketch"], drift)):
        return Repeat("equal", [f"within the solver's {drift:g}, relative, on average", *notes])
    # An estimate of an error is itself rough, so it stands or falls with its variable.
    moved = [
        name
        for name in moved
        if name.removesuffix("_error") not in fresh["samples"].keys() - {name}
    ]
    sampled = [
        name for name in moved if name in fresh["samples"] and f"{name}_error" in record["sketch"]
    ]
    if record["format"] == 1 and sampled == moved:
        cause = "a record of format 1 keeps no values, so it cannot be judged whether they have"
        return Repeat("not judged", [f"{cause} moved by more than the solver's error", *notes])
    kept = record.get("samples", {})
    within_errors = [
        name
        for name in sampled
        if name in kept and sketch.within_errors(kept[name], fresh["samples"][name])
    ]
    if beyond := [name for name in moved if name not in within_errors]:
        return Repeat("different", [f"in {', '.join(beyond)}", *notes])
    return Repeat("equal", ["within the solver's own stated error", *notes])


def _checked(described: Described, limits: Limits) -> Request:
    """Put a record's request through the checks and limits that a figure file meets."""

    def admit(model: Any, options: Mapping[str, Any]) -> Request:
        if described["kind"] == "analysis":
            return lookup.analysis(model, described["method"], options, limits)
        build = lookup.theory if described["kind"] == "theory" else lookup.simulation
        method = {} if described["network"] == "experiment" else {"method": described["method"]}
        return build(model, {**options, **method}, limits)

    model = lookup.network(described["network"]).model.parse(described["model"])
    over = tuple((key, tuple(values)) for key, values in described["over"])
    linked = described.get("linked", {})
    request = dataclasses.replace(admit(model, described["options"]), over=over, linked=linked)
    points = 1
    for key, values in over:
        points *= len(values)
        if not values or not key.startswith(("model.", "options.", "parameters.", "experiment.")):
            raise InputError(f"its grid over {key} is not valid")
    limits.check("points", points)
    if any(len(values) != points or "." not in key for key, values in linked.items()):
        raise InputError("its linked values do not match its grid")
    admitted = [admit(point.model, point.options.describe()) for point in request.points()]
    return lookup.joined(admitted, over, limits, bool(linked))


def _holds(files: Mapping[str, bytes], record: FigureRecord) -> bool:
    return any(seal.is_unbroken(data, record["seal"]) for data in files.values())


def _redraw(record: FigureRecord, datasets: Mapping[str, xr.Dataset]) -> Repeat:
    """Draw the figure from identical runs, and compare its bytes through the seal."""
    recipe = records.recipe_of(record)
    try:
        for panel in recipe["layout"]["panels"]:
            if choose("kind of panel", panel["plot"], PANELS) != panel["plot"]:
                raise InputError("its kind of panel is unknown")
        changes = list(causes.software(record, recipes.refreshed(recipe)))
        runs = {key: (datasets[key], run) for key, run in record["runs"].items()}
        files, fresh, _ = render(recipe, runs, record["version"])
        for extension in () if changes or _holds(files, record) else EXPORTS:
            files |= render(recipe, runs, record["version"], [extension]).files
    except (InputError, LookupError, ValueError) as error:
        return Repeat("not recomputed", [f"it cannot be drawn: {error}"])
    if _holds(files, record):
        return Repeat("identical", [])
    changes += manifests.changes(record.get("reads", {}))
    quoted = [
        [e.get("value", 0) for _, e in sorted(r.get("numbers", {}).items())]
        for r in (record, fresh)
    ]
    if len(quoted[0]) != len(quoted[1]) or not np.allclose(
        quoted[0], quoted[1], sketch.TOLERANCE, 0
    ):
        return Repeat("different", ["the numbers for the text differ", *changes])
    if fresh["table"] != record["table"]:
        if "sketch" not in record or sketch.differences(record["sketch"], fresh["sketch"]):
            return Repeat("different", ["the plotted numbers differ", *changes])
        return Repeat("equal", [f"the plotted numbers agree within {sketch.TOLERANCE:g}", *changes])
    if changes:
        return Repeat("equal", ["the same numbers, drawn by other software", *changes])
    return Repeat("different", ["the numbers are the same, but the picture is not"])
