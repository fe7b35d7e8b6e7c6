"""The keys of a figure file, worked back from a layout and the requests of its runs."""

import contextlib
import copy
import itertools
import json
import string
from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.exceptions import InputError
from learndyn.figures.plots.layout import Curve, Layout, Panel
from learndyn.figures.spec.figure import OWN, PANELS
from learndyn.models.base import Frozen, as_number
from learndyn.models.functions.formula import mentioned
from learndyn.models.functions.function import functions
from learndyn.models.grid import Grid
from learndyn.models.limits import Limits
from learndyn.pipeline.cache.records import RunRecord
from learndyn.runs.registry import lookup
from learndyn.runs.registry.entries import Analysis
from learndyn.runs.request import Described

Keys = dict[str, Any]
MOST_TRIED = 1002
"""How many points a range may have had before its values were rounded to fewer."""
LIFTED = ("parameters", "model", "time", "simulation")
"""Sections whose keys move up to the panel and the figure, where all below agree in them."""


def _bare(value: Any) -> Any:
    """Leave out the keys of a nested description that are not in use."""
    if not isinstance(value, Mapping):
        return value
    own = any(True for key, _ in functions(value) if not key)
    kept = {k: v if own else _bare(v) for k, v in value.items() if v not in (None, [], {})}
    return kept["name"] if kept.keys() == {"name"} else kept


def _with_numbers(value: Any, key: str = "") -> Any:
    """Return a value of a figure file, which is read as text, with its numbers as numbers."""
    if isinstance(value, dict):
        return {name: _with_numbers(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item, key) for item in value]
    with contextlib.suppress(InputError):
        return value if key in ("file", "column") else as_number(value)
    return value


def _changed(values: Mapping[str, Any], description: type[Frozen], *skip: str) -> Keys:
    found = {}
    for key, field in description.model_fields.items():
        default: Any = (
            field.default.describe() if isinstance(field.default, Frozen) else field.default
        )
        default = "inf" if default == float("inf") else default
        value = values.get(key, default)
        if key not in skip and _bare(value) != _bare(default) and value not in ([], {}, ()):
            if key == "teacher":
                value = {name: item for name, item in value.items() if item != default.get(name)}
            found[key] = _bare(value)
    return found


def _grid(
    line: Sequence[float], markers: Sequence[float] = (), steps: tuple[float, float] = (0, 0)
) -> Keys:
    """Return the range that gives a line and its markers, once they are rounded to ``steps``."""
    known = list(line or markers)

    def gives(points: Sequence[float], wanted: Sequence[float], step: float) -> bool:
        ours, theirs = ([round(t / step) if step else t for t in each] for each in (points, wanted))
        return not wanted or list(dict.fromkeys(ours)) == theirs

    def counted(keys: Keys, key: str, wanted: Sequence[float], step: float) -> Keys | None:
        counts = range(len(wanted), min(10 * len(wanted), MOST_TRIED) if step else len(wanted) + 1)
        tried = (keys | own for own in [{}, *({key: count} for count in counts if count)])
        return next(
            (k for k in tried if gives(Grid(**k).spread(key == "markers"), wanted, step)), None
        )

    listed = len(known) < 4 and gives(known, markers, steps[1])
    for spacing in (
        () if listed or known[0] >= known[-1] else ("linear", "log")[: 1 + (known[0] > 0)]
    ):
        keys = counted(
            {"start": known[0], "stop": known[-1], "spacing": spacing}, "points", line, steps[0]
        )
        if keys := keys and counted(keys, "markers", markers, steps[1]):
            return _changed(keys, Grid)
    return {"values": known}


def _set(values: Any, path: Sequence[str | int], leaf: Any) -> None:
    for key in path[:-1]:
        values = values.setdefault(key, {}) if isinstance(values, dict) else values[key]
    values[path[-1]] = leaf


def _lift(parent: Keys, children: Sequence[Keys]) -> None:
    """Move up what all the children that have a section agree in."""
    for section in LIFTED:
        own = [child[section] for child in children if child.get(section) is not None]
        shared = (
            {k: v for k, v in own[0].items() if all(k in o and o[k] == v for o in own)}
            if own
            else {}
        )
        if section == "model":  # where a curve sets no key, its defaults count
            lacking = [c for c in children if section not in c and "data" not in c]
            shared = {} if lacking else shared
        if not shared or (section == "time" and any(each != shared for each in own)):
            continue
        parent[section] = shared
        for child in children:
            rest = {k: v for k, v in (child.get(section) or {}).items() if k not in shared}
            if child.get(section) is None and section == "simulation" and "data" not in child:
                child[section] = None
            elif rest:
                child[section] = rest
            else:
                child.pop(section, None)


class Restated:
    """Every curve is spelt out, since a layout keeps no sweep."""

    def __init__(self, layout: Layout, runs: Mapping[str, RunRecord]) -> None:
        self._layout = layout
        self._requests = {key: copy.deepcopy(run["request"]) for key, run in runs.items()}

    def figure(self) -> Keys:
        page = self._layout.page.model_dump(exclude_defaults=True)
        networks = {each["network"] for each in self._requests.values()} - {"experiment"}
        top: Keys = {**page, "network": min(networks, default="perceptron")}
        groups = itertools.groupby(self._layout.panels, _whole_panel)
        panels = [self._panel(list(group)) for _, group in groups]
        _lift(top, panels)
        top["panels"] = panels
        if self._layout.numbers is not None:
            top["numbers"] = {
                name: {
                    **each.model_dump(exclude={"at"}),
                    "panel": string.ascii_lowercase[each.panel],
                    "curve": each.curve + 1,
                    **(
                        {"at": list(each.at) if len(each.at) > 1 else each.at[0]} if each.at else {}
                    ),
                }
                for name, each in self._layout.numbers.items()
            }
        return top

    def _panel(self, axes: Sequence[Panel]) -> Keys:
        panel = axes[0]
        view: Keys = dict(panel.options)
        formulas = {
            name: {"formula": text, **({"label": name} if name != text else {})}
            for name, text, _ in view.get("derived", ())
        }
        keys = {"plot": panel.plot} | _changed(view, PANELS[panel.plot], "show")
        if "show" in view:
            names = view["show"] if isinstance(view["show"], list) else [view["show"]]
            keys["show"] = [formulas.get(name, name) for name in names]
        keys.pop("parameters", None)
        first = [self._requests[use.run] for use in panel.curves[0].uses]
        if panel.plot == OWN:
            keys["plot"] = _bare(
                {k: view.get(k) for k in ("file", "function", "parameters", "inputs")}
            )
        elif panel.plot == "matrix":
            keys["show"] = list(dict.fromkeys(each.options["matrix"] for each in axes))
        elif panel.plot == "fields":
            keys |= self._bins(panel)
        elif panel.plot == "map":
            for side, (key, values) in zip(("up", "across"), first[0]["over"], strict=True):
                keys[side] = {_varied(key): _grid(values)}
        elif view.get("parametric"):
            keys["against"] = formulas.get(view["abscissa"], view["abscissa"])
        keys |= panel.frame.model_dump(exclude_defaults=True)
        curves = [self._curve(panel, curve) for curve in panel.curves]
        if len(curves) == 1:
            curves[0] = {k: v for k, v in curves[0].items() if (k, v) != ("label", "")}
        _lift(keys, curves)
        if len(curves) == 1 and not curves[0].keys() & {
            "label",
            "name",
            "line",
            "color",
            "marker",
            "given",
            "data",
        }:
            return keys | curves[0]
        return keys | {"curves": curves}

    def _bins(self, panel: Panel) -> Keys:
        found: Keys = {}
        for use in sorted((u for c in panel.curves for u in c.uses), key=lambda use: use.source):
            x = self._requests[use.run]["options"]["x"]
            half = (x[-1] - x[0]) / (len(x) - 1) / 2 * (use.source == "simulation")
            found["range"] = [float(f"{end:.10g}") for end in (x[0] - half, x[-1] + half)]
            found |= {"bins": len(x)} if half else {}
        return found

    def _curve(self, panel: Panel, curve: Curve) -> Keys:
        keys: Keys = {"label": curve.label} | (
            {"name": curve.name} if curve.name != curve.label else {}
        )
        keys |= curve.model_dump(include={"line", "color", "marker"}, exclude_none=True)
        texts = [text for text, _ in panel.derived.values()]
        texts += [text for _, text in curve.links if curve.varied or curve.written]
        used = {key.partition(".")[2] for key in curve.varied}.union(*map(mentioned, texts))
        if parameters := {name: v for name, v in curve.parameters.items() if name in used}:
            keys["parameters"] = parameters
        if curve.data:
            keys["data"] = {"file": curve.data.path, **curve.data.keys}
        elif all(use.source != "theory" for use in curve.uses):
            keys["theory"] = None
        guides, times = [], dict[bool, Keys]()
        for use in curve.uses:
            request = self._requests[use.run]
            if "t" in request["options"]:
                times.setdefault(use.source == "simulation", request["options"])
            if use.source == "guide":
                guides.append({**_analysis(request), **({"label": use.label} if use.label else {})})
            for section, values in _sections(request, panel.plot).items():
                if section == "model" or use.source != "guide":
                    keys.setdefault(section, values)
        for guide in curve.guides:
            own = {n: v for n, v in guide.constants.items() if not isinstance(v, list)}
            guides.append(_bare({**guide.of, "parameters": own, "label": guide.label or None}))
        keys |= {"guides": guides} if guides else {}
        if panel.plot == "fields" and curve.uses[0].constants:
            keys["given"] = dict(curve.uses[0].constants)
        line = times.get(False, {}).get("t", ())
        if panel.plot in ("curves", OWN) and not line:
            line = next((guide.x for guide in curve.guides), ())
        if panel.options.get("at_minimum") and True in times:
            line = ()
        markers = times.get(True, {}).get("t", ())
        if panel.plot == "fields":
            keys["time"] = {"values": list(line or markers)}
        elif line or markers:
            batch = keys.get("model", {}).get("batch") if panel.plot != "scan" else None
            step = batch["fraction"] if isinstance(batch, dict) else 0
            steps = step, step or 1 / times.get(True, {}).get("N", float("inf"))
            keys["time"] = _grid(line, markers, steps)
        if panel.plot == "scan":
            keys |= self._vary(panel, curve)
            if "N" in keys.get("vary", ()):
                for each in keys.get("analysis", {}), keys.get("simulation", {}), *guides:
                    each.pop("N", None)
        written = {name: _with_numbers(json.loads(text)) for name, text in curve.written}
        if "time" in written:
            keys["time"] = written.pop("time")
        keys.get("model", {}).update(written)
        for path, text in curve.links if curve.varied else ():
            if path[0] == "model" and path[1] in written:
                continue
            if path[0] == "time":
                keys["time"] = {"stop": {"formula": text}} if path[1] == "stop" else keys["time"]
            elif path[0] in keys:
                _set(keys, path, {"formula": text})
        return {key: value for key, value in keys.items() if (key, value) != ("model", {})}

    def _vary(self, panel: Panel, curve: Curve) -> Keys:
        grids = [self._requests[use.run]["over"][0] for use in curve.uses if use.at is None]
        markers = [use.at for use in curve.uses if use.at is not None]
        if not (grids or markers):
            return next(({"vary": {g.variable: _grid(g.x)}} for g in curve.guides if g.x), {})
        named = [*curve.varied, *(_varied(key) for key, _ in grids), str(panel.options["abscissa"])]
        if words := panel.options.get("names"):
            return {"vary": {named[0].removeprefix("model."): words}}
        line = grids[0][1] if grids else next((guide.x for guide in curve.guides), ())
        whole = named[0].rpartition(".")[2] == "N"
        return {
            "vary": {
                named[0].removeprefix("model.").removeprefix("simulation."): _grid(
                    line, markers, (whole, whole)
                )
            }
        }


def _whole_panel(panel: Panel) -> object:
    """Return what the axes have in common into which a panel of fields or matrices was split."""
    return (
        (panel.plot, panel.frame, panel.curves) if panel.plot in ("fields", "matrix") else id(panel)
    )


def _varied(axis: str) -> str:
    part, _, key = axis.partition(".")
    return (
        key if part == "model" or key == "N" else f"analysis.{key}" if part == "options" else axis
    )


def _analysis(request: Described) -> Keys:
    method = lookup.method_of(request)
    assert isinstance(method, Analysis)
    return {"name": request["method"]} | _changed(request["options"], method.options, "t")


def _sections(request: Described, plot: str) -> Keys:
    """Return the sections that give a request, but for its times."""
    network, kind = lookup.network(request["network"]), request["kind"]
    if kind == "analysis":
        return {"model": _changed(request["model"], network.model), kind: _analysis(request)}
    skipped = ["t", *["x", "y"] * (plot == "fields")]
    options = _changed(request["options"], lookup.options_of(request["network"], kind), *skipped)
    if request["network"] == "experiment":
        return {"experiment": _bare(request["model"]), kind: options}
    model = _changed(request["model"], network.model)
    if not _is_automatic(request, ["method"]):
        options["method"] = request["method"]
    elif kind == "simulation" and _is_automatic(request, ["method", "inputs"]):
        del options["inputs"]
    return {"model": model} | ({kind: options} if options or kind == "simulation" else {})


def _is_automatic(request: Described, left_out: Sequence[str]) -> bool:
    """Tell whether a request comes about without these options."""
    options = {k: v for k, v in request["options"].items() if k not in left_out}
    admit = lookup.theory if request["kind"] == "theory" else lookup.simulation
    try:
        model = lookup.network(request["network"]).model.parse(request["model"])
        again = admit(model, options, Limits()).describe()
    except InputError:
        return False
    inputs = (each["options"].get("inputs") for each in (again, request))
    return again["method"] == request["method"] and len(set(inputs)) == 1
