"""Describing what differs between a record and what would be built now."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from learndyn.exceptions import Key, format_key
from learndyn.figures.export.brief import brief
from learndyn.figures.layout import Curve, CurveRun, Layout, Panel
from learndyn.pipeline.cache.recipes import version
from learndyn.pipeline.cache.records import (
    FigureRecipe,
    FigureRecord,
    Record,
    RunRecipe,
    RunRecord,
    Software,
)
from learndyn.runs.request import Described

Runs = Mapping[str, RunRecipe]
Recorded = Mapping[str, RunRecord]
Item = TypeVar("Item", bound=Curve | CurveRun)


def _changes(old: Any, new: Any, *key: str | int) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        if old.get("name") != new.get("name"):  # a different rule, whose options differ anyway
            before, after = old.get("name", old), new.get("name", new)
            yield f"{format_key(key)}: {brief(before)} -> {brief(after)}"
            return
        for name in sorted(old.keys() | new.keys()):
            yield from _changes(old.get(name), new.get(name), *key, name)
    elif old != new and not (old is None and new in ([], {})):  # keys that older records lack
        same_ends = " (other values between)" if brief(old) == brief(new) else ""
        yield f"{format_key(key)}: {brief(old)} -> {brief(new)}{same_ends}"


def software(old: Record, new: Software) -> Iterator[str]:
    """Yield a message for each module, `inputs` file, library or learndyn version that differs."""
    shared = sorted(old["code"].keys() & new["code"].keys())
    edited = [name for name in shared if old["code"][name] != new["code"][name]]
    changed = edited or sorted(old["code"].keys() ^ new["code"].keys())
    modules = [f"module {name} changed" for name in changed if not name.endswith(".py")]
    upgrade = [f"learndyn: {old['version']} -> {version('learndyn')}"]
    yield from upgrade if modules and old["version"] != version("learndyn") else modules
    yield from (f"file {name} changed" for name in changed if name.endswith(".py"))
    declared = old.get("inputs", {}), new["inputs"]
    for name in sorted(declared[0].keys() | declared[1].keys()):
        if declared[0].get(name) != declared[1].get(name):
            yield f"{name} changed"
    for name in sorted(old["libraries"].keys() & new["libraries"].keys()):
        if old["libraries"][name] != new["libraries"][name]:
            yield f"library {name}: {old['libraries'][name]} -> {new['libraries'][name]}"


def of_run(old: RunRecord, new: RunRecipe, new_runs: Runs) -> list[str]:
    """Return messages on the changed software of a result, and of its optimal-schedule searches."""
    causes = list(software(old, new))
    for search, key in zip(old.get("runs", {}).values(), new.get("kinds", ()), strict=False):
        causes += software(search, new_runs[key])
    return list(dict.fromkeys(causes))


def _request(old: Described, new: Described) -> Iterator[str]:
    """Yield "key: old -> new" for each setting that differs, named as in a figure file."""
    section = new["kind"]
    if old["network"] != new["network"]:
        yield from _changes(old["network"], new["network"], "network")
        return
    is_experiment = new["network"] == "experiment"
    yield from _changes(old["model"], new["model"], "experiment" if is_experiment else "model")
    yield from _changes(old["method"], new["method"], section, "method")
    for name in sorted(old["options"].keys() | new["options"].keys()):
        key: Key = ("time",) if name == "t" else (section, name)
        yield from _changes(old["options"].get(name), new["options"].get(name), *key)
    yield from _changes(dict(old["over"]), dict(new["over"]), "vary")
    yield from _changes(old.get("linked", {}), new.get("linked", {}), "along the scan")


def _pairs(
    old: Sequence[Item], new: Sequence[Item], required: list[str], preferred: list[str]
) -> list[tuple[Item | None, Item | None]]:
    """Return (old, new) pairs whose ``required`` attributes are equal; None for a missing partner.

    Items that also agree in more of the first ``preferred`` attributes are paired first.
    """
    left, right = list(old), list(new)
    pairs: list[tuple[Item | None, Item | None]] = []
    for count in range(len(preferred), -1, -1):
        fields = required + preferred[:count]
        for item in list(left):
            matches = [
                other
                for other in right
                if all(getattr(other, f) == getattr(item, f) for f in fields)
            ]
            if matches:
                pairs.append((item, matches[0]))
                left.remove(item)
                right.remove(matches[0])
    return [*pairs, *((item, None) for item in left), *((None, item) for item in right)]


def _curve(
    old: Curve, new: Curve, old_runs: Recorded, new_runs: Runs, *key: str | int
) -> list[str]:
    causes: list[str] = []
    for name in sorted(old.parameters.keys() & new.parameters.keys()):
        causes += _changes(old.parameters[name], new.parameters[name], "parameters", name)
    if old.data and new.data and old.data.path == new.data.path:
        causes += [f"file {new.data.path} changed"] * (old.data.digest != new.data.digest)
        causes += _changes(old.data.keys, new.data.keys, *key, "data")
    else:
        causes += _changes(old.data and old.data.path, new.data and new.data.path, *key, "data")
    causes += [f"file {a} changed" for a, was in old.files if dict(new.files).get(a, was) != was]
    guides = [[g.model_dump(exclude={"x"}) for g in curve.guides] for curve in (old, new)]
    causes += [f"{format_key(key)}: guides changed"] * (guides[0] != guides[1])
    for was, now in _pairs(old.uses, new.uses, ["source"], ["at", "run"]):
        if was and now:
            before, after = old_runs[was.run], new_runs[now.run]
            causes += _request(before["request"], after["request"])
            if before["request"]["method"] == after["request"]["method"]:
                causes += of_run(before, after, new_runs)
            causes += _changes(was.label, now.label, *key, "guides", "label")
        elif unpaired := was or now:
            causes.append(f"{format_key(key)}: {unpaired.source} {'removed' if was else 'added'}")
    renamed = _changes(old.label, new.label, *key, "label")
    styles = [curve.model_dump(include={"line", "color", "marker"}) for curve in (old, new)]
    return [*(causes or renamed), *_changes(styles[0], styles[1], *key)]


def _panel(old: Panel, new: Panel, old_runs: Recorded, new_runs: Runs, i: int) -> Iterator[str]:
    key = "panels", i
    yield from _changes(old.plot, new.plot, *key, "plot")
    yield from _changes(old.frame.describe(), new.frame.describe(), *key)
    # Records of earlier formats lack some options, which are therefore not compared.
    compared = old.options.keys() if old.plot == new.plot else new.options.keys()
    yield from _changes(old.options, {k: v for k, v in new.options.items() if k in compared}, *key)
    for was, now in _pairs(old.curves, new.curves, [], ["name"]):
        if was and now:
            yield from _curve(was, now, old_runs, new_runs, *key)
        elif unpaired := was or now:
            yield f"{format_key(key)}: curve {brief(unpaired.name)} {'removed' if was else 'added'}"
    names = [[curve.name for curve in panel.curves] for panel in (old, new)]
    if sorted(names[0]) == sorted(names[1]) and names[0] != names[1]:
        yield f"{format_key(key)}: curves reordered"


def figure(old: FigureRecord, new: FigureRecipe, new_runs: Runs) -> list[str]:
    """Return a message for each difference between a figure's record and the recipe ``new``."""
    dropped = {key: value for key, value in old["override"].items() if key not in new["override"]}
    causes = [f"built with --config {key}={brief(value)}" for key, value in dropped.items()]
    earlier, later = (Layout.parse(recipe["layout"]) for recipe in (old, new))
    causes += _changes(earlier.page.describe(), later.page.describe())
    old_numbers, new_numbers = earlier.numbers or {}, later.numbers or {}
    names = sorted(old_numbers.keys() | new_numbers.keys())
    causes += [f"numbers.{n} changed" for n in names if old_numbers.get(n) != new_numbers.get(n)]
    before, after = earlier.panels, later.panels
    causes += _changes(len(before), len(after), "number of panels")
    for i, (was, now) in enumerate(zip(before, after, strict=False)):
        causes += _panel(was, now, old["runs"], new_runs, i)
    causes += [*_changes(old["style"], new["style"], "style"), *software(old, new)]
    return list(dict.fromkeys(causes)) or ["its recipe has changed"]
