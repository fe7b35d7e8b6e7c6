"""Saying exactly what differs between a record and what would be built now."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from learndyn.exceptions import Key, spell
from learndyn.models.brief import brief
from learndyn.pipeline.records import Record

Runs = Mapping[str, Record]


def _changes(old: Any, new: Any, *key: str | int) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        if old.get("name") != new.get("name"):  # another rule, whose options follow from that
            yield f"{spell(key)}: {brief(old.get('name', old))} -> {brief(new.get('name', new))}"
            return
        for name in sorted(old.keys() | new.keys()):
            yield from _changes(old.get(name), new.get(name), *key, name)
    elif old != new and not (old is None and new in ([], {})):  # keys that older records lack
        same_ends = " (other values between)" if brief(old) == brief(new) else ""
        yield f"{spell(key)}: {brief(old)} -> {brief(new)}{same_ends}"


def software(old: Record, new: Record) -> Iterator[str]:
    """Name each module, declared input and library that differs."""
    shared = sorted(old["code"].keys() & new["code"].keys())
    edited = [name for name in shared if old["code"][name] != new["code"][name]]
    for name in edited or sorted(old["code"].keys() ^ new["code"].keys()):
        yield f"{'file' if name.endswith('.py') else 'module'} {name} changed"
    declared = old.get("inputs", {}), new["inputs"]
    for name in sorted(declared[0].keys() | declared[1].keys()):
        if declared[0].get(name) != declared[1].get(name):
            yield f"{name} changed"
    for name in sorted(old["libraries"].keys() & new["libraries"].keys()):
        if old["libraries"][name] != new["libraries"][name]:
            yield f"library {name}: {old['libraries'][name]} -> {new['libraries'][name]}"


def _request(old: Record, new: Record) -> Iterator[str]:
    """Name the differences by their keys in a figure file."""
    section = new["kind"]
    if old["network"] != new["network"]:
        yield from _changes(old["network"], new["network"], "network")
        return
    yield from _changes(old["model"], new["model"], "model")
    yield from _changes(old["method"], new["method"], section, "method")
    for name in sorted(old["options"].keys() | new["options"].keys()):
        key: Key = ("time",) if name == "t" else (section, name)
        yield from _changes(old["options"].get(name), new["options"].get(name), *key)
    yield from _changes(dict(old["over"]), dict(new["over"]), "vary")


def _pairs(
    old: Sequence[Any], new: Sequence[Any], needed: list[str], wanted: list[str]
) -> list[tuple[Any, Any]]:
    """Pair items that agree in the needed fields, and in as many of the wanted ones as can be."""
    left, right, pairs = list(old), list(new), []
    for count in range(len(wanted), -1, -1):
        fields = needed + wanted[:count]
        for item in list(left):
            twins = [o for o in right if all(o[name] == item[name] for name in fields)]
            if twins:
                pairs.append((item, twins[0]))
                left.remove(item)
                right.remove(twins[0])
    return pairs + [(item, None) for item in left] + [(None, item) for item in right]


def _curve(old: Record, new: Record, old_runs: Runs, new_runs: Runs, *key: str | int) -> list[str]:
    causes: list[str] = []
    for was, now in _pairs(old["uses"], new["uses"], ["source"], ["at", "run"]):
        if was is None or now is None:
            verb = "added" if was is None else "removed"
            causes.append(f"{spell(key)}: {(was or now)['source']} {verb}")
            continue
        before, after = old_runs[was["run"]], new_runs[now["run"]]
        causes += _request(before["request"], after["request"])
        if before["request"]["method"] == after["request"]["method"]:
            causes += software(before, after)
        causes += _changes(was["label"], now["label"], *key, "guides", "label")
    renamed = _changes(old["label"], new["label"], *key, "label")
    return [*(causes or renamed), *_changes(old["line"], new["line"], *key, "line")]


def _panel(old: Record, new: Record, old_runs: Runs, new_runs: Runs, i: int) -> Iterator[str]:
    key = "panels", i
    yield from _changes(old["plot"], new["plot"], *key, "plot")
    for part in ("frame", "options"):
        yield from _changes(old[part], new[part], *key)
    for was, now in _pairs(old["curves"], new["curves"], [], ["name"]):
        if was is None or now is None:
            verb = "added" if was is None else "removed"
            yield f"{spell(key)}: curve {brief((was or now)['name'])} {verb}"
        else:
            yield from _curve(was, now, old_runs, new_runs, *key)
    names = [[curve["name"] for curve in panel["curves"]] for panel in (old, new)]
    if sorted(names[0]) == sorted(names[1]) and names[0] != names[1]:
        yield f"{spell(key)}: curves reordered"


def figure(old: Record, new: Record, new_runs: Runs) -> list[str]:
    """Return the causes for which a figure's record is not the recipe ``new``."""
    causes = [f"built with --config {key}={brief(value)}" for key, value in old["override"].items()]
    causes += _changes(old["layout"]["page"], new["layout"]["page"])
    before, after = old["layout"]["panels"], new["layout"]["panels"]
    causes += _changes(len(before), len(after), "number of panels")
    for i, (was, now) in enumerate(zip(before, after, strict=False)):
        causes += _panel(was, now, old["runs"], new_runs, i)
    causes += [*_changes(old["style"], new["style"], "style"), *software(old, new)]
    return list(dict.fromkeys(causes)) or ["its recipe has changed"]
