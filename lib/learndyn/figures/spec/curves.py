"""From the entries of a panel's ``curves`` and its ``sweep`` to single curves."""

import contextlib
import itertools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from learndyn.exceptions import InputError, Key
from learndyn.figures.spec import data, labels
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.requests import CurveRequest, Requester
from learndyn.figures.spec.sections import Path

DRAFT = {"runs": 3, "N": 500}
"""The most that a draft simulates. A size that sets curves apart stays, as labels name it."""
COMPUTED = ("theory", "simulation", "analysis", "experiment")
DIGITS = range(6, 18)
"""A label takes the fewest of these that tell its number from the others."""
UNREACHED = (
    "a swept or varied key does not reach the experiment, which gives the same at each value. Pass "
    "it on with a formula in experiment.parameters, or give the other curves a sweep of their own"
)

Changes = Sequence[tuple[Path, Any]]


@dataclass
class Expanded:
    """One curve: its requests, and all else that its layout holds."""

    requests: list[CurveRequest]
    fields: dict[str, Any]
    warnings: Sequence[str] = ()


def expand(panel: PanelSpec, shared: Requester, draft: bool) -> list[Expanded]:
    """Return each curve at each point of the sweep."""
    shared = replace(shared, carried=panel.mentions())
    found = [each for i in range(len(panel.curves)) for each in _entry(panel, i, shared, draft)]

    def named(pretty: bool, digits: int) -> list[str]:
        return [_name(panel, i, point, pretty, digits) for i, point, _ in found]

    most = len(set(named(True, DIGITS[-1])))
    digits = next(each for each in DIGITS if len(set(named(True, each))) == most)
    for (*_, curve), label, name in zip(
        found, named(True, digits), named(False, max(digits, 12)), strict=True
    ):
        curve.fields |= {"label": label, "name": name}
    return [curve for *_, curve in found]


def _entry(
    panel: PanelSpec, i: int, shared: Requester, draft: bool
) -> Iterator[tuple[int, Changes, Expanded]]:
    curve = panel.curves[i]
    where = (*shared.where, "curves", i) if "curves" in panel.model_fields_set else shared.where
    entry, fields = (
        shared.under(curve, where),
        curve.model_dump(include={"line", "color", "marker"}),
    )
    if curve.data:
        yield i, [], _measured(panel, curve, entry, fields)
        return
    apart = {path for each in panel.curves for path, _, _ in each.changes()}
    apart |= {
        entry.path_of(key) for each in panel.curves for key in (*each.sweep, *panel.varied(each))
    }
    experiments = []
    for point in itertools.product(*_sweep(panel, curve, entry, shared.where)):
        requester = entry
        for path, value, key in point:
            requester = requester.set(path, value, key)
        if draft and requester.simulated:
            kept = apart | {path for path, _, _ in point}
            requester = _shrunk(requester, kept | _kept_for_batch(requester, apart))
        requests = panel.requests(requester, curve)
        if all(request.source == "guide" for request in requests):
            raise InputError("has neither theory nor simulation to draw", *where)
        for request in (each for each in requests if each.method == "experiment"):
            if (request.model, request.options) in experiments:
                requests[0] = replace(requests[0], warnings=(*requests[0].warnings, UNREACHED))
            experiments.append((request.model, request.options))
        own = (
            fields
            | {"guides": panel.own_guides(requester, curve)}
            | _origin(panel, curve, requester, requests)
        )
        yield i, [(path, value) for path, value, _ in point], Expanded(requests, own)


def _origin(
    panel: PanelSpec, curve: CurveSpec, requester: Requester, requests: Sequence[CurveRequest]
) -> dict[str, Any]:
    """Return what the requests do not show of a curve, as they hold only resolved numbers."""
    varied = [".".join(requester.path_of(key)) for key in panel.varied(curve)]
    first = panel.first_point(requester, curve)
    (parameters, links), files, written = first.formulas(), dict[str, str](), []
    listed = [
        path[1]
        for path, _ in links
        if path[0] == "model" and (path[1] == "phases" or int in map(type, path))
    ]
    listed.append("batch")  # its requests may hold batch/N, which a scan can change
    for key, value in sorted(first.sections["model"].items()):
        own: dict[str, str] = {}
        if any(request.method != "experiment" for request in requests):
            data.with_eigenvalues(value, first.limits, own, key)
        if own or (varied and key in listed):
            files |= own
            written.append((key, json.dumps(value)))
    if varied and any(path[:2] == ("time", "values") for path, _ in links):
        written.append(("time", json.dumps(first.sections["time"])))
    found = {"files": sorted(files.items()), "written": written}
    return found | {"parameters": parameters, "links": links, "varied": varied}


def _measured(
    panel: PanelSpec, curve: CurveSpec, entry: Requester, fields: Mapping[str, Any]
) -> Expanded:
    """A curve of data takes no part in a sweep, and leaves inherited guides to other curves."""
    assert curve.data
    if not panel.takes_data:
        raise InputError("can be drawn only against time or in a scan", *entry.where, "data")
    for key in (*COMPUTED, "sweep", "vary"):
        if getattr(curve, key, None):
            raise InputError("cannot share a curve with data: give it its own", *entry.where, key)
    try:
        table, warnings = data.read(curve.data, entry.limits, entry.scope)
    except InputError as error:
        raise error.under(*entry.where, "data") from None
    guided = "guides" in curve.model_fields_set or (panel.only_data and curve is panel.curves[0])
    for section in (*COMPUTED, *["guides"] * (not guided)):
        entry = entry.set((section,), None, entry.where)
    requests = panel.requests(entry, curve) if entry.has_analysed_guides else []
    guides = panel.own_guides(entry, curve)
    return Expanded(requests, {**fields, "data": table, "guides": guides}, warnings)


def _name(panel: PanelSpec, i: int, point: Changes, pretty: bool, digits: int) -> str:
    """Name a curve after what sets it apart: with math for the legend if ``pretty``."""
    curve = panel.curves[i]
    stated = curve.label if pretty or curve.name is None else curve.name
    if stated is not None or (len(panel.curves) == 1 and not getattr(curve, "given", None)):
        parts = [stated or ""]
    elif curve.data:
        files = [each.data.file for each in panel.curves if each.data]
        one_file = files.count(curve.data.file) > 1
        parts = [curve.data.label("y") if one_file else PurePosixPath(curve.data.file).stem]
    else:
        own = [(path, value) for path, value, _ in curve.changes() if value is not ...]
        telling = [each for each in own if each[0][0] in labels.TELLING]
        telling = telling or [each for each in own if each[0][0] != "guides"]
        if given := getattr(curve, "given", None):
            telling += [(("given", key), getattr(given, key)) for key in ("y", "T")]
        parts = labels.describe(telling, pretty, digits) or [f"curve {i + 1}"]
    return ", ".join(filter(None, parts + labels.describe(point, pretty, digits)))


def _kept_for_batch(requester: Requester, varied: Collection[Path]) -> set[Path]:
    """A draft keeps N if the batch is a whole number, since batch/N decides what is learnt."""
    batch = requester.sections["model"].get("batch", 1)
    whole = str(batch) != "1" and not (isinstance(batch, Mapping) and "fraction" in batch)
    return {("simulation", "N")} if whole or ("model", "batch") in varied else set()


def _shrunk(requester: Requester, kept: Collection[Path]) -> Requester:
    for key, most in DRAFT.items():
        with contextlib.suppress(
            KeyError, TypeError, ValueError
        ):  # it is checked, and named, later
            size, used = requester.number_of(requester.sections["simulation"][key])
            followed = (requester.given("theory") or {}).get("from_run") or 0
            most = max(most, 1 + int(float(followed))) if key == "runs" else most
            if not {("simulation", key), *used} & set(kept) and float(size) > most:
                requester = requester.set(("simulation", key), most, requester.where)
                requester = replace(requester, full_N=float(size)) if key == "N" else requester
    return requester


def _sweep(
    panel: PanelSpec, curve: CurveSpec, entry: Requester, panel_key: Key
) -> list[list[tuple[Path, Any, Key]]]:
    """Return each swept key's values. Keys are sorted, so their order in the file is free."""
    taken = {path for path, _, _ in curve.changes() if path != ("experiment",)}
    taken |= set(map(entry.path_of, panel.varied(curve)))
    axes = []
    swept = panel.sweep | curve.sweep
    for key in sorted(swept, key=entry.path_of):
        where = (*(entry.where if key in curve.sweep else panel_key), "sweep", key)
        path = entry.checked_path(key, where)
        if len(path) < 2:
            raise InputError(f"name one key of this section, as in {key}.KEY", *where)
        if any(other[: len(path)] == path for other in taken):
            cause = "would undo a value that the curve, its vary or its sweep sets"
            raise InputError(cause, *where)
        taken.add(path)
        if path[0] != "experiment" or entry.sections["experiment"] is not None:
            axes.append([(path, value, (*where, i)) for i, value in enumerate(swept[key])])
    return axes
