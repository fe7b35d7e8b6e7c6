"""A figure's models and sizes in a sentence, so that no caption has to repeat a number.

It says first what all curves share, then what each panel's do, then each curve's own. A key that it
does not name is at its default, or on an axis.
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
"""The keys that are named even at their defaults."""
SIZES = ("N", "runs", "inputs")
"""These speak of simulations alone, so a curve without one does not contradict them."""
UNSAID = ("t", "x", "y", "method", "seed")
"""Options that the picture shows, or that the record alone need hold."""
WHOLE = {"timescale", "steps", "points", "best_at", "hermite"}
"""The keys of the forms that one phrase gives."""

Phrases = dict[str, str | None]
"""The words for each key's value; None for a key that changes along the curve."""


class Title(str):
    """A function's formula or name, which keeps its letters as they are."""


def _said(key: str, value: Any) -> str:
    if key == "runs":
        return f"{value} run{'s' * (value != 1)}"
    if key in ("inputs", "activation", "rule") and isinstance(value, str):
        return f"{PROPER_NAMES.get(value, value)} {'units' if key == 'activation' else key}"
    if isinstance(value, Mapping) and "timescale" in value:
        a, b, c = (labels.number(value[name]) for name in ("initial", "timescale", "power"))
        return equation(key, f"${a}/(1 + t{f'/{b}' * (b != '1')}){f'^{{{c}}}' * (c != '1')}$")
    if key == "activation" and isinstance(value, Mapping):
        return f"{labels.describe([(('model', key), value)], True)[0]} units"
    if isinstance(value, Title) and key != "teacher.tau":
        return labels.describe([(("model", key, "formula"), value)], True)[0]
    if isinstance(value, bool):
        return symbol(key) if value else f"{symbol(key)} off"
    if value == "eta":
        return equation(key, symbol(value))
    return ", ".join(labels.describe([(("model", key), value)], True))


def _leaves(values: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    """Yield dotted keys. A schedule stays whole, and a function's own key holds its name."""
    for name, value in values.items():
        key = within + name
        if not isinstance(value, Mapping) or value.keys() & WHOLE:
            yield key, value
            continue
        if title := value.get("name") or value.get("function") or value.get("formula"):
            yield (
                key,
                title if "name" in value else Title(f"{title}{'()' * bool(value['function'])}"),
            )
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
        found |= {f"experiment.{k}": _said(k, v) for k, v in model["parameters"].items()}
    else:
        values = {k: v for k, v in _leaves(model) if v not in (None, []) and v is not False}
        keys = [
            *ALWAYS[request.model.network],
            *(k for k in values if k in wanted or ".parameters." in k),
        ]
        keys.sort(key="phases".__eq__)  # after what they change
        found = {key: _said(key, values[key]) for key in keys}
    named = [*SIZES] if request.source == "simulation" else []
    if request.source != "guide":
        named += sorted(_in_use(request.options) - {*UNSAID})
    return found | {key: _said(key, options[key]) for key in named if key in options}


def _written(curve: Curve, first: CurveRequest) -> dict[str, Any]:
    """Return the keys of the model that are better said as they were written than by numbers."""
    found = {key: json.loads(text) for key, text in curve.written}
    for key in curve.varied:
        if key.startswith("model.phases."):
            found.setdefault("phases", first.model.describe().get("phases"))
            found = assign(found, key.split(".")[1:], {"formula": "varied"})
    return found


def _of_curve(
    panel: Panel, curve: Curve, requests: Sequence[CurveRequest], wanted: set[str]
) -> Phrases:
    ours = any(request.method != "experiment" for request in requests)
    found: Phrases = {name: _said(name, v) for name, v in curve.parameters.items() if ours}
    for request in requests:
        for key, phrase in _of_run(request, wanted).items():
            if found.setdefault(key, phrase) != phrase and curve.varied:
                found[key] = None
    written = _written(curve, requests[0]) if ours else {}
    for name, value in written.items():
        own = value.items() if name in SECTIONS else [("", value)]
        found |= {
            key: _said(key, item)
            for part, item in own
            if (key := f"{name}.{part}".rstrip(".")) in found
        }
    if not curve.varied:
        return found
    timed = [r for r in requests if r.source == "simulation"] or requests
    ends = {t[-1] for r in timed if (t := getattr(r.options, "t", None))}
    if len(ends) == 1 and not any("options.t" in request.linked for request in requests):
        found["t"] = f"{'up to' if panel.options.get('at_minimum') else 'at'} {_said('t', *ends)}"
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
    """Return the phrases that no curve contradicts."""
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
    """Describe labelled curves of one panel, but for what has been said."""
    shared = _without(_common(phrases for _, phrases in curves), said)
    own = {label: _listed(_without(phrases, said | shared)) for label, phrases in curves}
    parts = [_listed(shared)]
    for label, text in own.items():
        told = {each.removesuffix(" rule").removesuffix(" units") for each in text.split(", ")}
        name = ", ".join(each for each in label.split(", ") if each not in told)
        parts += [f"{name}: " * bool(name) + text] if text else []
    sides = [part.partition(" = ") for part in parts[1:]]
    if len(sides) > 1 and all(a == sides[0][0] and b and " " not in c for a, b, c in sides):
        *first, last = (f"{'$' * (c.count('$') % 2)}{c}" for _, _, c in sides)
        values = f"{', '.join(first)} or {last}"
        parts[1:] = [
            f"{sides[0][0]}{'$' * (sides[0][0].count('$') % 2)} = {values}".replace("$ = $", " = ")
        ]
    return parts


def sentence(panels: Sequence[Panel], requests: Sequence[Requests]) -> str:
    ours, theirs = [], []
    for panel, of_curves in zip(panels, requests, strict=True):
        wanted = {key for each in of_curves for request in each for key in _in_use(request.model)}
        curves = [
            (
                curve.label or f"curve {i}" * (len(of_curves) > 1),
                _of_curve(panel, curve, own, wanted),
            )
            for i, (curve, own) in enumerate(zip(panel.curves, of_curves, strict=True), start=1)
            if own
        ]
        ours.append([each for each in curves if "experiment" not in each[1]])
        theirs.append([each for each in curves if "experiment" in each[1]])
    said = _common(phrases for curves in ours for _, phrases in curves)
    texts: dict[str, list[str]] = {}
    for letter, curves, experiments in zip(string.ascii_lowercase, ours, theirs, strict=False):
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
