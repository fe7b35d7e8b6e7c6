"""A sentence that states a figure's model parameters, N and runs, for use in its caption.

It lists what all curves share, then what the curves of each panel share, then the rest. A key that
it omits has its default value, or is on an axis.
"""

import json
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from learndyn.figures.layout import Curve, Panel
from learndyn.figures.spec import labels
from learndyn.figures.spec.labels import equation
from learndyn.figures.spec.quantities import Requests
from learndyn.figures.spec.requests import CurveRequest
from learndyn.figures.symbols import PROPER_NAMES, symbol
from learndyn.models.base import Frozen
from learndyn.models.dotted import assign
from learndyn.models.phases import SECTIONS

ALWAYS = {
    "perceptron": ("rule", "eta", "Q0", "R0"),
    "committee": ("K", "M", "activation", "eta", "Q0"),
}
"""The model keys that are stated even at their defaults."""
SIZES = ("N", "runs", "inputs")
"""Options of simulations. One counts as shared by all curves if those that have it agree."""
OMITTED = ("t", "x", "y", "method", "seed")
"""Options that the plot shows, or that matter only to the record."""
SINGLE_PHRASE = {"timescale", "steps", "points", "best_at", "hermite"}
"""A mapping with one of these keys is described in one phrase, and not key by key."""

Phrases = dict[str, str | None]
"""The words for each key's value; None for a key that changes along the curve."""


class FunctionName(str):
    """A function's formula or name, whose letter case is kept."""


def _phrase(key: str, value: Any) -> str:
    if key == "runs":
        return f"{value} run{'s' * (value != 1)}"
    if key in ("inputs", "activation", "rule") and isinstance(value, str):
        return f"{PROPER_NAMES.get(value, value)} {'units' if key == 'activation' else key}"
    if isinstance(value, Mapping) and "timescale" in value:
        a, b, c = (labels.number(value[name]) for name in ("initial", "timescale", "power"))
        return equation(key, f"${a}/(1 + t{f'/{b}' * (b != '1')}){f'^{{{c}}}' * (c != '1')}$")
    if key == "activation" and isinstance(value, Mapping):
        return f"{labels.describe([(('model', key), value)], True)[0]} units"
    if isinstance(value, FunctionName) and key != "teacher.tau":
        return labels.describe([(("model", key, "formula"), value)], True)[0]
    if isinstance(value, bool):
        return symbol(key) if value else f"{symbol(key)} off"
    if value == "eta":
        return equation(key, symbol(value))
    return ", ".join(labels.describe([(("model", key), value)], True))


def _leaves(values: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    """Yield (dotted key, value). A schedule is not split, and a function's value is its name."""
    for name, value in values.items():
        key = within + name
        if not isinstance(value, Mapping) or value.keys() & SINGLE_PHRASE:
            yield key, value
            continue
        if title := value.get("name") or value.get("function") or value.get("formula"):
            function = FunctionName(f"{title}{'()' * bool(value.get('function'))}")
            yield key, title if "name" in value else function
        own = value.get("parameters", value)
        inner = f"{key}.{'parameters.' * ('parameters' in value)}"
        yield from _leaves({k: v for k, v in own.items() if k != "name"}, inner)


def _in_use(description: Frozen) -> set[str]:
    return {key.removesuffix("(t)") for key in description.keys_in_use()}


def _of_run(request: CurveRequest, wanted: set[str]) -> Phrases:
    model, options = request.model.describe(), request.options.describe()
    found: Phrases
    if request.method == "experiment":
        found = {"experiment": f"{model['function']}() of {model['file']}"}
        found |= {f"experiment.{k}": _phrase(k, v) for k, v in model["parameters"].items()}
    else:
        values = {k: v for k, v in _leaves(model) if v not in (None, []) and v is not False}
        changed = [key for key in values if key in wanted or ".parameters." in key]
        keys = [*ALWAYS[request.model.network], *changed]
        keys.sort(key="phases".__eq__)  # after what they change
        found = {key: _phrase(key, values[key]) for key in keys}
    named = [*SIZES] if request.source == "simulation" else []
    if request.source != "guide":
        named += sorted(_in_use(request.options) - {*OMITTED})
    return found | {key: _phrase(key, options[key]) for key in named if key in options}


def _written(curve: Curve, first: CurveRequest) -> dict[str, Any]:
    """Return the model's keys to describe as they were written, such as formulas and files."""
    found = {key: json.loads(text) for key, text in curve.written}
    for key in curve.varied:
        if key.startswith("model.phases."):
            found.setdefault("phases", first.model.describe().get("phases"))
            found = assign(found, key.split(".")[1:], {"formula": "varied"})
    return found


def _of_curve(
    panel: Panel, curve: Curve, requests: Sequence[CurveRequest], wanted: set[str]
) -> Phrases:
    built_in = any(request.method != "experiment" for request in requests)
    found: Phrases = {name: _phrase(name, v) for name, v in curve.parameters.items() if built_in}
    for request in requests:
        for key, phrase in _of_run(request, wanted).items():
            if found.setdefault(key, phrase) != phrase and curve.varied:
                found[key] = None
    written = _written(curve, requests[0]) if built_in else {}
    for name, value in written.items():
        own = value.items() if name in SECTIONS else [("", value)]
        keyed = {f"{name}.{part}".rstrip("."): item for part, item in own}
        found |= {key: _phrase(key, item) for key, item in keyed.items() if key in found}
    if not curve.varied:
        return found
    timed = [r for r in requests if r.source == "simulation"] or requests
    ends = {t[-1] for r in timed if (t := getattr(r.options, "t", None))}
    if len(ends) == 1 and not any("options.t" in request.linked for request in requests):
        found["t"] = f"{'up to' if panel.options.get('at_minimum') else 'at'} {_phrase('t', *ends)}"
    for path, text in curve.links:
        key = ".".join(map(str, path[path[0] != "experiment" :])).replace("t.parameters.", "t.")
        if path[0] == "model" and path[1] in written:
            continue
        if path[0] == "time":
            found["t"] = f"at {equation('t', text)}" if path[1] == "stop" else found.get("t")
        elif not text.isidentifier() or text != path[-1]:
            found[key] = equation(key, text)
        else:
            found[key] = None
    for key in curve.varied:
        section, _, name = key.partition(".")
        if section == "model" and panel.options.get("names"):
            found |= {each: None for each in found if each.startswith(f"{name}.")}
        found[key.replace(".parameters", "") if section == "experiment" else name] = None
    return found


def _common(curves: Iterable[Phrases]) -> Phrases:
    """Return the phrases that are the same for all curves."""
    curves = [each for each in curves if each]
    found: Phrases = {}
    for key in dict.fromkeys(key for each in curves for key in each):
        phrases = {each.get(key, None if key in SIZES else "") for each in curves} - {None}
        if len(phrases) == 1 and "" not in phrases:
            found[key] = phrases.pop()
    return found


def _without(phrases: Phrases, said: Phrases) -> Phrases:
    return {key: phrase for key, phrase in phrases.items() if key not in said}


def _listed(phrases: Phrases) -> str:
    return ", ".join(dict.fromkeys(filter(None, phrases.values())))


def _of_curves(curves: Sequence[tuple[str, Phrases]], said: Phrases) -> list[str]:
    """Return a text for the settings that a panel's curves share, then texts for their own.

    ``curves`` holds (label, phrases). The keys in ``said`` were already stated, and are omitted.
    """
    shared = _without(_common(phrases for _, phrases in curves), said)
    own = {label: _listed(_without(phrases, said | shared)) for label, phrases in curves}
    parts = [_listed(shared)]
    for label, text in own.items():
        repeated = {each.removesuffix(" rule").removesuffix(" units") for each in text.split(", ")}
        name = ", ".join(each for each in label.split(", ") if each not in repeated)
        parts += [f"{name}: " * bool(name) + text] if text else []
    sides = [part.partition(" = ") for part in parts[1:]]
    if len(sides) > 1 and all(a == sides[0][0] and b and " " not in c for a, b, c in sides):
        *first, last = (f"{'$' * (c.count('$') % 2)}{c}" for _, _, c in sides)
        key = sides[0][0] + "$" * (sides[0][0].count("$") % 2)
        parts[1:] = [f"{key} = {', '.join(first)} or {last}".replace("$ = $", " = ")]
    return parts


def sentence(panels: Sequence[Panel], requests: Sequence[Requests]) -> str:
    """Return a figure's settings in words. ``requests`` is indexed by panel and curve."""
    of_panels = []
    for panel, of_curves in zip(panels, requests, strict=True):
        wanted = {key for each in of_curves for request in each for key in _in_use(request.model)}
        curves = []
        for i, (curve, runs) in enumerate(zip(panel.curves, of_curves, strict=True), start=1):
            label = curve.label or f"curve {i}" * (len(of_curves) > 1)
            curves += [(label, _of_curve(panel, curve, runs, wanted))] if runs else []
        of_panels.append(curves)
    said = _common(each for curves in of_panels for _, each in curves if "experiment" not in each)
    texts: dict[str, list[str]] = {}
    for letter, described in zip(string.ascii_lowercase, of_panels, strict=False):
        curves = [each for each in described if "experiment" not in each[1]]
        experiments = [each for each in described if "experiment" in each[1]]
        own = _of_curves(experiments, {})
        if len(experiments) == 1 and experiments[0][0]:
            own[0] = f"{experiments[0][0]}: {own[0]}"
        texts.setdefault("; ".join(filter(None, _of_curves(curves, said) + own)), []).append(letter)
    parts = [_listed(said)]
    for text, letters in texts.items():
        if len(letters) < len(panels):
            parts.append(text and f"({', '.join(letters)}) {text}")
        else:
            parts[0] = "; ".join(filter(None, [parts[0], text]))
    whole = ". ".join(filter(None, parts))
    return whole and f"{whole}."
