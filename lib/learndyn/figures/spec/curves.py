"""Expanding the entries of a panel's ``curves``, and its ``sweep``, into single curves."""

import contextlib
import itertools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from learndyn.exceptions import InputError, Key, errors_under
from learndyn.figures.spec import data, labels
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.figures.spec.sampling import calls_in
from learndyn.figures.spec.sections import Path
from learndyn.models.functions.formula import mentioned

DRAFT_LIMITS = {"runs": 3, "N": 500}
"""The caps on simulations in a draft (a quick preview), except for a key that a panel varies."""
COMPUTED = ("theory", "simulation", "analysis", "experiment")
DIGITS = range(6, 18)
"""A label uses the fewest of these significant digits that keep the panel's labels distinct."""
UNUSED_KEY_WARNING = (
    "a swept or varied key does not reach the experiment, which gives the same at each value. Pass "
    "it on with a formula in experiment.parameters, or give the other curves a sweep of their own"
)

Changes = Sequence[tuple[Path, Any]]


@dataclass
class ExpandedCurve:
    """A single curve: the computations that it needs, and keyword arguments for `layout.Curve`."""

    requests: list[CurveRequest]
    fields: dict[str, Any]
    warnings: Sequence[str] = ()


def expand(
    panel: PanelSpec, shared: RequestBuilder, draft: bool, quoted: Sequence[tuple[Key, str]] = ()
) -> list[ExpandedCurve]:
    """Return a labelled curve for each entry of `curves` and each combination of swept values.

    ``quoted`` has the place and text of each formula that `numbers` reads from this panel.
    """
    formulas = [*panel.formulas(shared.where), *quoted]
    names = frozenset().union(*(mentioned(text) for _, text in formulas))
    shared = replace(shared, show_names=names, calls=tuple(calls_in(formulas)))
    found = [
        each for i in range(len(panel.curves)) for each in _expand_entry(panel, i, shared, draft)
    ]

    def named(pretty: bool, digits: int) -> list[str]:
        return [_name(panel, i, point, pretty, digits) for i, point, _ in found]

    most = len(set(named(True, DIGITS[-1])))
    digits = next(each for each in DIGITS if len(set(named(True, each))) == most)
    legend_labels, csv_names = named(True, digits), named(False, max(digits, 12))
    for (*_, curve), label, name in zip(found, legend_labels, csv_names, strict=True):
        curve.fields |= {"label": label, "name": name}
    return [curve for *_, curve in found]


def _expand_entry(
    panel: PanelSpec, i: int, shared: RequestBuilder, draft: bool
) -> Iterator[tuple[int, Changes, ExpandedCurve]]:
    curve = panel.curves[i]
    where = (*shared.where, "curves", i) if "curves" in panel.model_fields_set else shared.where
    entry = shared.with_layer(curve, where)
    fields = curve.model_dump(include={"line", "color", "marker"})
    for name in (name for name in panel.refused_curve_keys if fields[name]):
        raise InputError(f"has no effect in a panel of the kind {panel.plot}", *where, name)
    if curve.data:
        yield i, [], _data_curve(panel, curve, entry, fields)
        return
    compared = {path for each in panel.curves for path, _, _ in each.changes()}
    for each in panel.curves:
        compared.update(map(entry.path_of, (*each.sweep, *panel.varied(each))))
    experiments = []
    for point in itertools.product(*_swept_values(panel, curve, entry, shared.where)):
        builder = entry
        for path, value, key in point:
            builder = builder.set(path, value, key)
        if draft and builder.simulated:
            kept = compared | {path for path, _, _ in point}
            builder = _for_draft(builder, kept | _kept_for_batch(builder, compared))
        requests = panel.requests(builder, curve)
        if all(request.source == "guide" for request in requests):
            raise InputError("has neither theory nor simulation to draw", *where)
        for request in (each for each in requests if each.method == "experiment"):
            if (request.model, request.options) in experiments:
                requests[0] = replace(
                    requests[0], warnings=(*requests[0].warnings, UNUSED_KEY_WARNING)
                )
            experiments.append((request.model, request.options))
        guides = panel.own_guides(builder, curve)
        own = fields | {"guides": guides} | _provenance(panel, curve, builder, requests)
        yield i, [(path, value) for path, value, _ in point], ExpandedCurve(requests, own)


def _provenance(
    panel: PanelSpec, curve: CurveSpec, builder: RequestBuilder, requests: Sequence[CurveRequest]
) -> dict[str, Any]:
    """Return the `Curve` attributes that record which formulas and files gave its numbers."""
    varied = [".".join(builder.path_of(key)) for key in panel.varied(curve)]
    first = builder
    for axis in panel.axes(builder, curve):
        first = axis.applied(first, axis.values()[0])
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
            data.with_files(value, first.limits, own, key)
        if own or (varied and key in listed):
            files |= own
            written.append((key, json.dumps(value)))
    if varied and any(path[:2] == ("time", "values") for path, _ in links):
        written.append(("time", json.dumps(first.sections["time"])))
    found: dict[str, Any] = {"files": sorted(files.items()), "written": written}
    if builder.calls or any(r.spaced for r in requests) or getattr(panel, "summary", "") == "runs":
        with contextlib.suppress(InputError):  # a scan of an analysis needs no times
            found["time"] = first.grid().model_dump(exclude_defaults=True)
    return found | {"parameters": parameters, "links": links, "varied": varied}


def _data_curve(
    panel: PanelSpec, curve: CurveSpec, entry: RequestBuilder, fields: Mapping[str, Any]
) -> ExpandedCurve:
    """Return a data file's curve. It inherits guides only if first in a panel of data alone."""
    assert curve.data
    if not panel.takes_data:
        raise InputError("can be drawn only against time or in a scan", *entry.where, "data")
    for key in (*COMPUTED, "sweep", "vary"):
        if getattr(curve, key, None):
            raise InputError("cannot share a curve with data: give it its own", *entry.where, key)
    with errors_under(*entry.where, "data"):
        table, warnings = data.read(curve.data, entry.limits, entry.scope)
    has_guides = "guides" in curve.model_fields_set or (
        panel.only_data and curve is panel.curves[0]
    )
    for section in (*COMPUTED, *["guides"] * (not has_guides)):
        entry = entry.set((section,), None, entry.where)
    requests = panel.requests(entry, curve) if entry.has_analysis_guides else []
    guides = panel.own_guides(entry, curve)
    return ExpandedCurve(requests, {**fields, "data": table, "guides": guides}, warnings)


def _name(panel: PanelSpec, i: int, point: Changes, pretty: bool, digits: int) -> str:
    """Return a curve's label, by default from its overrides; with $math$ if ``pretty``."""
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
        naming = [each for each in own if each[0][0] in labels.NAMING_SECTIONS]
        naming = naming or [each for each in own if each[0][0] != "guides"]
        if given := getattr(curve, "given", None):
            naming += [(("given", key), getattr(given, key)) for key in ("y", "T")]
        parts = labels.describe(naming, pretty, digits) or [f"curve {i + 1}"]
    return ", ".join(filter(None, parts + labels.describe(point, pretty, digits)))


def _kept_for_batch(builder: RequestBuilder, varied: Collection[Path]) -> set[Path]:
    """Return the paths that a draft must not cap: that of N if an integer batch makes N matter."""
    batch = builder.sections["model"].get("batch", 1)
    whole = str(batch) != "1" and not (isinstance(batch, Mapping) and "fraction" in batch)
    return {("simulation", "N")} if whole or ("model", "batch") in varied else set()


def _for_draft(builder: RequestBuilder, kept: Collection[Path]) -> RequestBuilder:
    for key, most in DRAFT_LIMITS.items():
        with contextlib.suppress(KeyError, TypeError, ValueError):  # reported when it is requested
            size, used = builder.resolve_value(builder.sections["simulation"][key])
            followed = (builder.resolved("theory") or {}).get("from_run") or 0
            most = max(most, 1 + int(float(followed))) if key == "runs" else most
            if not {("simulation", key), *used} & set(kept) and float(size) > most:
                builder = builder.set(("simulation", key), most, builder.where)
                builder = replace(builder, full_N=float(size)) if key == "N" else builder
    return builder


def _swept_values(
    panel: PanelSpec, curve: CurveSpec, entry: RequestBuilder, panel_key: Key
) -> list[list[tuple[Path, Any, Key]]]:
    """Return (path, value, place in the file) for each value of each swept key, sorted by key."""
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
