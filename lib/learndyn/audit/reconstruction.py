"""Reconstructing the YAML data of a figure file from its recorded layout and results."""

import contextlib
import copy
import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.audit.grids import grid_of
from learndyn.exceptions import InputError
from learndyn.figures.layout import Curve, CurveRun, Frame, Layout, Panel, Quoted
from learndyn.figures.spec.figure import OWN, PANELS
from learndyn.figures.spec.panels.flow import FLOW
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
CURVE_ONLY_KEYS = {"label", "name", "line", "color", "marker", "given", "data"}
SHARED_SECTIONS = ("parameters", "model", "time", "simulation")
"""The settings that move up to the panel or the figure, if all its curves share them."""


def _compact(value: Any) -> Any:
    """Drop the empty keys of a nested description, and shorten ``{name: x}`` to ``x``."""
    if not isinstance(value, Mapping):
        return value
    is_function = any(True for key, _ in functions(value) if not key)
    kept = {
        k: v if is_function else _compact(v) for k, v in value.items() if v not in (None, [], {})
    }
    return kept["name"] if kept.keys() == {"name"} else kept


def _with_numbers(value: Any, key: str = "") -> Any:
    """Return YAML data that was read as text, with its numeric strings converted to numbers."""
    if isinstance(value, dict):
        return {name: _with_numbers(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item, key) for item in value]
    with contextlib.suppress(InputError):
        return value if key in ("file", "column", "columns", "cluster") else as_number(value)
    return value


def _non_default(values: Mapping[str, Any], description: type[Frozen], *skip: str) -> Keys:
    changed = {}
    for key, field in description.model_fields.items():
        default: Any = (
            field.default.describe() if isinstance(field.default, Frozen) else field.default
        )
        default = "inf" if default == float("inf") else default
        value = values.get(key, default)
        if key not in skip and _compact(value) != _compact(default) and value not in ([], {}, ()):
            if key == "teacher":
                value = {name: item for name, item in value.items() if item != default.get(name)}
            changed[key] = _compact(value)
    return changed


def _set(values: Any, path: Sequence[str | int], leaf: Any) -> None:
    for key in path[:-1]:
        values = values.setdefault(key, {}) if isinstance(values, dict) else values[key]
    values[path[-1]] = leaf


def _move_up(parent: Keys, children: Sequence[Keys]) -> None:
    """Move the settings that all curves or panels in ``children`` share up into ``parent``."""
    for section in SHARED_SECTIONS:
        sections = [child[section] for child in children if child.get(section) is not None]
        first = sections[0] if sections else {}
        shared = {k: v for k, v in first.items() if all(k in s and s[k] == v for s in sections)}
        if section == "model":  # where a curve sets no key, its defaults count
            lacking = [c for c in children if section not in c and "data" not in c]
            shared = {} if lacking else shared
        if not shared or (section == "time" and any(keys != shared for keys in sections)):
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


class Reconstruction:
    """Builds the data of a figure file. A `sweep` is written out as one entry for each curve."""

    def __init__(self, layout: Layout, runs: Mapping[str, RunRecord]) -> None:
        self._layout = layout
        self._requests = {key: copy.deepcopy(run["request"]) for key, run in runs.items()}

    def figure(self) -> Keys:
        page = self._layout.page.model_dump(exclude_defaults=True)
        networks = {each["network"] for each in self._requests.values()} - {"experiment"}
        top: Keys = {**page, "network": min(networks, default="perceptron")}
        main = [panel for panel in self._layout.panels if panel.inset_of is None]
        groups = [list(group) for _, group in itertools.groupby(main, _panel_group)]
        insets = {id(main[p.inset_of]): p for p in self._layout.panels if p.inset_of is not None}
        panels = [
            self._with_inset(group[0], inset)
            if (inset := insets.get(id(group[0])))
            else self._panel(group)
            for group in groups
        ]
        if not insets:
            _move_up(top, panels)
        top["panels"] = panels
        if self._layout.numbers is not None:
            numbers = self._layout.numbers.items()
            top["numbers"] = {name: _number(entry, self._layout) for name, entry in numbers}
        return top

    def _with_inset(self, panel: Panel, inset: Panel) -> Keys:
        """Return a panel and its inset, with all sections on their curves, to inherit nothing."""
        outer, inner = (self._panel([each], move_up=False) for each in (panel, inset))
        fields = PANELS[inset.plot].model_fields
        inherited = outer.keys() - inner.keys() - Frame.model_fields.keys()
        inner |= {key: fields[key].default for key in inherited if panel.plot == inset.plot}
        return outer | {"inset": inner | ({"place": inset.place} if inset.place else {})}

    def _panel(self, axes: Sequence[Panel], move_up: bool = True) -> Keys:
        panel = axes[0]
        view: Keys = dict(panel.options)
        formulas = _formulas(panel)
        keys = {"plot": panel.plot} | _non_default(view, PANELS[panel.plot], "show")
        if "show" in view:
            names = view["show"] if isinstance(view["show"], list) else [view["show"]]
            keys["show"] = [formulas.get(name, name) for name in names]
        keys.pop("parameters", None)
        first = [self._requests[use.run] for use in panel.curves[0].uses]
        if panel.plot == OWN:
            keys["plot"] = _compact(
                {k: view.get(k) for k in ("file", "function", "parameters", "inputs")}
            )
        elif panel.plot == "matrix":
            keys["show"] = list(dict.fromkeys(each.options["matrix"] for each in axes))
        elif panel.plot == "fields":
            keys |= self._bins(panel)
        elif panel.plot == "map":
            keys |= _map_grids(panel, first)
        elif panel.plot == "flow":
            names = [view["abscissa"], keys.pop("show")[0]]
            for side, name, grid in zip(("across", "up"), names, view["grids"], strict=True):
                keys |= {side: {name: [grid[0], grid[-1]]}, "points": len(grid)}
        elif view.get("parametric"):
            keys["against"] = formulas.get(view["abscissa"], view["abscissa"])
        keys |= panel.frame.model_dump(exclude_defaults=True)
        curves = [self._curve(panel, curve) for curve in panel.curves]
        if not move_up:
            return keys | {"curves": curves}
        if len(curves) == 1:
            curves[0] = {k: v for k, v in curves[0].items() if (k, v) != ("label", "")}
        _move_up(keys, curves)
        if len(curves) == 1 and not curves[0].keys() & CURVE_ONLY_KEYS:
            return keys | curves[0]
        return keys | {"curves": curves}

    def _is_field(self, use: CurveRun) -> bool:
        return self._requests[use.run]["method"] == FLOW

    def _bins(self, panel: Panel) -> Keys:
        keys: Keys = {}
        for use in sorted((u for c in panel.curves for u in c.uses), key=lambda use: use.source):
            x = self._requests[use.run]["options"]["x"]
            half = (x[-1] - x[0]) / (len(x) - 1) / 2 * (use.source == "simulation")
            keys["range"] = [float(f"{end:.10g}") for end in (x[0] - half, x[-1] + half)]
            keys |= {"bins": len(x)} if half else {}
        return keys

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
        elif all(use.source != "theory" or self._is_field(use) for use in curve.uses):
            keys["theory"] = None
        guides, times = [], dict[bool, Keys]()
        for use in curve.uses:
            request = self._requests[use.run]
            if "t" in request["options"]:
                times.setdefault(use.source == "simulation", request["options"])
            if use.source == "guide":
                guides.append({**_analysis(request), **({"label": use.label} if use.label else {})})
            for section, values in _sections(request, panel.plot).items():
                if section == "model" or not (use.source == "guide" or self._is_field(use)):
                    keys.setdefault(section, values)
        for guide in curve.guides:
            constants = {n: v for n, v in guide.constants.items() if not isinstance(v, list)}
            guides.append(
                _compact({**guide.of, "parameters": constants, "label": guide.label or None})
            )
        keys |= {"guides": guides} if guides else {}
        if panel.plot == "fields" and curve.uses[0].constants:
            keys["given"] = dict(curve.uses[0].constants)
        line = times.get(False, {}).get("t", ())
        if panel.plot in ("curves", OWN) and not line:
            line = next((guide.x for guide in curve.guides), ())
        if panel.options.get("at_minimum") and True in times:
            line = ()
        markers = times.get(True, {}).get("t", ())
        if curve.time:
            keys["time"] = dict(curve.time)
        elif panel.plot == "fields":
            keys["time"] = {"values": list(line or markers)}
        elif line or markers:
            batch = keys.get("model", {}).get("batch") if panel.plot != "scan" else None
            step = batch["fraction"] if isinstance(batch, dict) else 0
            steps = step, step or 1 / times.get(True, {}).get("N", float("inf"))
            keys["time"] = grid_of(line, markers, steps)
            if markers and "values" not in keys["time"]:  # by default there would be more
                keys["time"].setdefault("markers", Grid(**keys["time"]).size(simulated=True))
        if panel.plot == "map" and "simulation.N" in curve.varied:
            keys.get("simulation", {}).pop("N", None)
        if panel.plot == "scan":
            keys |= self._vary(panel, curve)
            if "N" in keys.get("vary", ()):
                for entry in keys.get("analysis", {}), keys.get("simulation", {}), *guides:
                    entry.pop("N", None)
        written = {name: _with_numbers(json.loads(text)) for name, text in curve.written}
        if "time" in written:
            keys["time"] = written.pop("time")
        keys.get("model", {}).update(written)
        for path, text in curve.links if curve.varied else ():
            if path[0] == "model" and path[1] in written:
                continue
            if path[0] == "time":
                keys["time"] = (
                    curve.time | {"stop": {"formula": text}} if path[1] == "stop" else keys["time"]
                )
            elif path[0] in keys:
                _set(keys, path, {"formula": text})
        return {key: value for key, value in keys.items() if (key, value) != ("model", {})}

    def _vary(self, panel: Panel, curve: Curve) -> Keys:
        grids = [self._requests[use.run]["over"][0] for use in curve.uses if use.at is None]
        markers = [use.at for use in curve.uses if use.at is not None]
        if not (grids or markers):
            return next(({"vary": {g.variable: grid_of(g.x)}} for g in curve.guides if g.x), {})
        named = [*curve.varied, *(_varied(key) for key, _ in grids), str(panel.options["abscissa"])]
        if words := panel.options.get("names"):
            return {"vary": {named[0].removeprefix("model."): words}}
        line = grids[0][1] if grids else next((guide.x for guide in curve.guides), ())
        is_integer = named[0].rpartition(".")[2] == "N"
        key = named[0].removeprefix("model.").removeprefix("simulation.")
        return {"vary": {key: grid_of(line, markers, (is_integer, is_integer))}}


def _formulas(panel: Panel) -> Keys:
    """Return the keys of each of a panel's formulas, by its name."""
    named = panel.derived.items()
    return {n: {"formula": text, **({"label": n} if n != text else {})} for n, (text, _) in named}


def _map_grids(panel: Panel, requests: Sequence[Described]) -> Keys:
    """Return a map's ``up`` and ``across``, from the grids of its theory and its simulation."""
    grids = {r["kind"] == "simulation": r["over"] for r in requests if len(r["over"]) == 2}
    keys = {}
    for i, side in enumerate(("up", "across")):
        line, markers = (grids[each][i][1] if each in grids else () for each in (False, True))
        name = _varied(str(panel.options[side]))
        keys[side] = {name: grid_of(line, markers, (name == "N", name == "N"))}
    return keys


def _number(entry: Quoted, layout: Layout) -> Keys:
    keys: Keys = entry.model_dump(exclude={"at"})
    keys |= {"panel": list(layout.by_letter)[entry.panel], "curve": entry.curve + 1}
    keys["quantity"] = _formulas(layout.panels[entry.panel]).get(entry.quantity, entry.quantity)
    if entry.at:
        keys["at"] = list(entry.at) if len(entry.at) > 1 else entry.at[0]
    return keys


def _panel_group(panel: Panel) -> object:
    """Return a `groupby` key that joins the subplots of one panel of fields or matrices."""
    is_split = panel.plot in ("fields", "matrix")
    return (panel.plot, panel.frame, panel.curves) if is_split else id(panel)


def _varied(axis: str) -> str:
    """Return a figure file's name for a varied key that `Request.over` calls ``axis``."""
    part, _, key = axis.partition(".")
    if part == "model" or key == "N":
        return key
    return f"analysis.{key}" if part == "options" else axis


def _analysis(request: Described) -> Keys:
    method = lookup.method_of(request)
    assert isinstance(method, Analysis)
    return {"name": request["method"]} | _non_default(request["options"], method.options, "t")


def _sections(request: Described, plot: str) -> Keys:
    """Return a figure file's ``model``, ``theory`` etc., but not ``time``, for a result."""
    network, kind = lookup.network(request["network"]), request["kind"]
    if kind == "analysis":
        return {"model": _non_default(request["model"], network.model), kind: _analysis(request)}
    skipped = ["t", *["x", "y"] * (plot == "fields")]
    options = _non_default(
        request["options"], lookup.options_of(request["network"], kind), *skipped
    )
    if request["network"] == "experiment":
        return {"experiment": _compact(request["model"]), kind: options}
    model = _non_default(request["model"], network.model)
    if not _is_automatic(request, ["method"]):
        options["method"] = request["method"]
    elif kind == "simulation" and _is_automatic(request, ["method", "inputs"]):
        del options["inputs"]
    return {"model": model} | ({kind: options} if options or kind == "simulation" else {})


def _is_automatic(request: Described, left_out: Sequence[str]) -> bool:
    """Tell whether the recorded `method` and `inputs` are chosen without options ``left_out``."""
    options = {k: v for k, v in request["options"].items() if k not in left_out}
    make_request = lookup.theory if request["kind"] == "theory" else lookup.simulation
    try:
        model = lookup.network(request["network"]).model.parse(request["model"])
        automatic = make_request(model, options, Limits()).describe()
    except InputError:
        return False
    inputs = (described["options"].get("inputs") for described in (automatic, request))
    return automatic["method"] == request["method"] and len(set(inputs)) == 1
