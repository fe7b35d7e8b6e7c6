"""Running everything in a record again, with the installed code and without the cache."""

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
from learndyn.audit import causes, random_streams
from learndyn.audit.verdicts import Outcome
from learndyn.exceptions import InputError, SolverError
from learndyn.figures.spec.figure import PANELS
from learndyn.models.base import as_list, as_number, choose
from learndyn.models.functions.function import in_files
from learndyn.models.limits import Limits, available_cores
from learndyn.models.schedules.best_at import following
from learndyn.models.schedules.search import SearchOptions
from learndyn.paths import EXPORTS
from learndyn.pipeline.cache import checksums, fingerprints, manifests, recipes, records, storage
from learndyn.pipeline.cache.records import FigureRecord, Record, RunRecord
from learndyn.pipeline.jobs.compute import compute
from learndyn.pipeline.jobs.render import render
from learndyn.runs.execute import COUNTED_FROM_ONE, execute
from learndyn.runs.registry import lookup
from learndyn.runs.request import Described, Request
from learndyn.runs.searches import found_in_record

SCHEDULE_TOLERANCE = 1e-3
"""The relative difference in E_g within which two schedules count as equally good."""


@dataclass
class Recomputation:
    """How a recomputed result, or a redrawn plot, compares with its record."""

    outcome: Outcome
    notes: list[str]


class Recomputer:
    """Computes recorded results again. One that several files share is computed only once."""

    def __init__(self, code: Sequence[Path], limits: Limits) -> None:
        self.code, self.limits = code, limits
        self._done: dict[str, tuple[Recomputation, xr.Dataset | None]] = {}

    def __call__(self, record: Record, file: Path | None = None) -> dict[str, Recomputation]:
        """Return the outcome for each result by its cache key, and under "plot" for the plot.

        ``file`` is the audited file. It is used to find the old arrays, if they are still stored.
        """
        runs = record["runs"] if record["type"] == "figure" else {record["key"]: record}
        searches = {k: v for run in runs.values() for k, v in run.get("runs", {}).items()}
        done = {key: self._recompute_cached(run, file) for key, run in (searches | runs).items()}
        outcomes = {key: result for key, (result, _) in done.items()}
        datasets = {key: dataset for key, (_, dataset) in done.items() if dataset is not None}
        identical = all(outcomes[key].outcome == "identical" for key in runs)
        # A panel of the user's own is code that the record names, so such a plot is not redrawn.
        if record["type"] == "figure" and identical and not records.user_functions_of(record):
            outcomes["plot"] = _redraw(record, datasets)
        return outcomes

    def _recompute_cached(
        self, record: RunRecord, file: Path | None
    ) -> tuple[Recomputation, xr.Dataset | None]:
        text = records.encode(record)
        if text not in self._done:
            try:
                self._done[text] = self._recompute(record, file)
            except (InputError, SolverError) as error:
                self._done[text] = Recomputation("not recomputed", [str(error)]), None
        return self._done[text]

    def _recompute(self, record: RunRecord, file: Path | None) -> tuple[Recomputation, xr.Dataset]:
        described, notes = self._with_supplied_code(record)
        request = validated_request(described, self.limits)
        recipe = recipes.for_run(request.describe())
        searches = [copy.copy(search) for search in record.get("runs", {}).values()]
        for search in searches:  # a run follows the recorded schedule, whatever a search finds now
            search["request"] = self._with_supplied_code(search)[0]
        threads = self.limits.threads(request.cost, available_cores())
        dataset, recomputed = compute(request, recipe, threads, searches)
        changes = [*causes.software(record, recipe), *manifests.changes(record.get("reads", {}))]
        notes += [cause for cause in changes if not cause.endswith(".py changed")]
        # Variables and coordinates that were added since have no part in the recorded digest.
        comparable = dataset.drop_vars(set(dataset.data_vars) - record["sketch"].keys())
        unnumbered = comparable.drop_vars(COUNTED_FROM_ONE, errors="ignore")
        same = record["arrays"] in map(storage.arrays_digest, (comparable, unnumbered))
        stored = storage.from_bytes(storage.to_bytes(comparable, recomputed))
        if same and record.get("numbers") == recomputed.get("numbers"):
            return Recomputation("identical", []), stored
        if "numbers" in recomputed:
            outcome, note = self._compare_schedule(request, record, recomputed)
        elif random_streams.explains_difference(record, recomputed):
            evidence = random_streams.describe(record, recomputed, dataset, file)
            return Recomputation("not judged", evidence + notes), stored
        else:
            outcome, note = _compare_arrays(record, recomputed)
        return Recomputation(outcome, [note, *notes]), stored

    def _compare_schedule(
        self, search: Request, record: RunRecord, recomputed: RunRecord
    ) -> tuple[Outcome, str]:
        """Compare a recorded optimal schedule with a recomputed one, and return (outcome, note).

        Only the objective is compared, since rounding changes a schedule far more than that.
        """
        options = SearchOptions.parse(search.options.describe())
        name = "E_g" if options.objective == "E_g" else "objective"
        found = {key: as_list(values) for key, values in found_in_record(record).items()}
        model = following(search.model, options.horizon, found)
        solved = execute(lookup.theory(model, {"t": options.horizon}, self.limits))
        reached, least = options.objective_of(solved), recomputed["numbers"][name]["value"]
        stated = as_number(record.get("numbers", {}).get(name, {}).get("value"))
        if np.allclose([stated, least], reached, SCHEDULE_TOLERANCE, 0):
            return "equal", f"its schedule is as good, within {SCHEDULE_TOLERANCE:g} in {name}"
        cause = f"its schedule gives {name} = {reached:.4g}, its record says {stated:.4g}"
        return "different", f"{cause}, and a search now finds {least:.4g}"

    def _with_supplied_code(self, record: RunRecord) -> tuple[Described, list[str]]:
        """Return the recorded request with the files of --code, and notes if that code differs."""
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


def _compare_arrays(record: RunRecord, recomputed: RunRecord) -> tuple[Outcome, str]:
    """Return "equal" or "different", and a note, for a result that is not bit for bit the same.

    It is equal if it agrees within rounding, the solver's variation between CPUs, or the solver's
    own error estimates.
    """
    old, new, request = record["sketch"], recomputed["sketch"], recomputed["request"]
    if not fingerprints.differences(old, new):
        floor = f"absolute below {fingerprints.FLOOR:g}"
        return "equal", f"within {fingerprints.TOLERANCE:g}, relative ({floor})"
    is_simulation = request["kind"] == "simulation"
    drift = 0 if is_simulation else lookup.network(request["network"]).cpu_variation
    if not (moved := fingerprints.differences(old, new, drift)):
        return "equal", f"within the solver's {drift:g}, relative, on average"
    # An error estimate is itself rough, so only its variable is compared.
    accepted = {f"{name}_error" for name in recomputed["samples"]}
    for name in record.get("samples", {}).keys() & recomputed["samples"].keys():
        if fingerprints.within_errors(record["samples"][name], recomputed["samples"][name]):
            accepted.add(name)
    if beyond := [name for name in moved if name not in accepted]:
        return "different", f"in {', '.join(beyond)}"
    return "equal", "within the solver's own stated error"


def validated_request(described: Described, limits: Limits) -> Request:
    """Return a recorded computation as a `Request`, with a figure file's checks and limits."""

    def validate(model: Any, options: Mapping[str, Any]) -> Request:
        if described["kind"] == "analysis":
            return lookup.analysis(model, described["method"], options, limits)
        build = lookup.theory if described["kind"] == "theory" else lookup.simulation
        method = {} if described["network"] == "experiment" else {"method": described["method"]}
        return build(model, {**options, **method}, limits)

    model = lookup.network(described["network"]).model.parse(described["model"])
    over = tuple((key, tuple(values)) for key, values in described["over"])
    linked = described.get("linked", {})
    request = dataclasses.replace(validate(model, described["options"]), over=over, linked=linked)
    points = 1
    for key, values in over:
        points *= len(values)
        if not values or not key.startswith(("model.", "options.", "parameters.", "experiment.")):
            raise InputError(f"its grid over {key} is not valid")
    limits.check("points", points)
    if any(len(values) != points or "." not in key for key, values in linked.items()):
        raise InputError("its linked values do not match its grid")
    validated = [validate(point.model, point.options.describe()) for point in request.points()]
    whole = lookup.joined(validated, over, limits, bool(linked))
    return dataclasses.replace(whole, may_diverge=described.get("may_diverge", False))


def _any_matches(files: Mapping[str, bytes], record: FigureRecord) -> bool:
    return any(checksums.matches(data, record["seal"]) for data in files.values())


def _redraw(record: FigureRecord, datasets: Mapping[str, xr.Dataset]) -> Recomputation:
    """Draw the figure again, and return how its bytes and numbers compare with the record."""
    recipe = records.recipe_of(record)
    try:
        for panel in recipe["layout"]["panels"]:
            if choose("kind of panel", panel["plot"], PANELS) != panel["plot"]:
                raise InputError("its kind of panel is unknown")
        changes = list(causes.software(record, recipes.refreshed(recipe)))
        runs = {key: (datasets[key], run) for key, run in record["runs"].items()}
        files, recomputed, _ = render(recipe, runs, record["version"])
        for extension in () if changes or _any_matches(files, record) else EXPORTS:
            files |= render(recipe, runs, record["version"], [extension]).files
    except (InputError, LookupError, ValueError) as error:
        return Recomputation("not recomputed", [f"it cannot be drawn: {error}"])
    if _any_matches(files, record):
        return Recomputation("identical", [])
    changes += manifests.changes(record.get("reads", {}))
    old, new = (
        [entry.get("value", 0) for _, entry in sorted(figure.get("numbers", {}).items())]
        for figure in (record, recomputed)
    )
    if len(old) != len(new) or not np.allclose(old, new, fingerprints.TOLERANCE, 0):
        return Recomputation("different", ["the numbers for the text differ", *changes])
    if recomputed["table"] != record["table"]:
        if "sketch" not in record or fingerprints.differences(
            record["sketch"], recomputed["sketch"]
        ):
            return Recomputation("different", ["the plotted numbers differ", *changes])
        note = f"the plotted numbers agree within {fingerprints.TOLERANCE:g}"
        return Recomputation("equal", [note, *changes])
    if changes:
        return Recomputation("equal", ["the same numbers, drawn by other software", *changes])
    return Recomputation("different", ["the numbers are the same, but the picture is not"])
