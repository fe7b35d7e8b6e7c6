"""A sentence that states a figure's model parameters, N and runs, for use in its caption.

It lists what all curves share, then what the curves of each panel share, then the rest. A key that
it omits has its default value, or is on an axis.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from learndyn.figures import typeset
from learndyn.figures.layout import Curve, Panel, letters
from learndyn.figures.spec import labels
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.labels import equation
from learndyn.figures.spec.quantities import Requests
from learndyn.figures.symbols import MATH, PROPER_NAMES, symbol
from learndyn.models.base import Frozen
from learndyn.models.dotted import assign
from learndyn.models.functions.formula import mentioned
from learndyn.models.phases import SECTIONS
from learndyn.models.schedules.best_at import BestAt

ALWAYS = {
    "perceptron": ("rule", "eta", "Q0", "R0"),
    "committee": ("K", "M", "activation", "eta", "Q0"),
    "learner": ("K", "loss", "eta", "Q0"),
}
"""The model keys that are stated even at their defaults."""
SIZES = ("N", "runs", "inputs")
"""Options of simulations. One counts as shared by all curves if those that have it agree."""
OMITTED = ("t", "x", "y", "across", "up", "method", "seed", "tolerance")
"""Options that the plot shows, or that matter only to the record."""
SINGLE_PHRASE = {"timescale", "steps", "points", "best_at", "hermite"}
"""A mapping with one of these keys is described in one phrase, and not key by key."""
WHOLE_KEYS = "dataset", "test"
"""And so is the value of one of these keys."""
WORDS = {"natural": "natural gradient", "match": "units ordered by their teachers"}
"""The phrases for keys that are true."""
EXACT = 12
"""The significant digits with which values are compared. They are rounded afterwards."""
LONG_NUMBER = re.compile(r"(?<![\d.])(?=(?:0\.0*)?+(?:\d\.?){6})\d+\.\d+")
"""Matches a decimal of six or more significant digits, which was computed and not typed."""

Phrases = dict[str, str | None]
"""Each key's words; "" if it changes along the curve, and None if it may not matter."""


class FunctionName(str):
    """A function's formula or name, whose letter case is kept."""


class Default(str):
    """The phrase for a key that is at its default, and is stated only beside its other values."""


def _described(key: str, value: Any) -> str:
    return ", ".join(labels.describe([(("model", key), value)], True, EXACT))


def _phrase(key: str, value: Any) -> str:
    if key == "runs":
        return f"{value} run{'s' * (value != 1)}"
    if value == "rows":
        return "real rows"
    if key in ("inputs", "activation", "rule") and isinstance(value, str):
        return f"{PROPER_NAMES.get(value, value)} {'units' if key == 'activation' else key}"
    if isinstance(value, Mapping) and "timescale" in value:
        a, b, c = (typeset.number(value[name], EXACT) for name in ("initial", "timescale", "power"))
        return equation(key, f"${a}/(1 + t{f'/{b}' * (b != '1')}){f'^{{{c}}}' * (c != '1')}$")
    if key == "activation" and isinstance(value, Mapping):
        return f"{_described(key, value)} units"
    if isinstance(value, Mapping) and "best_at" in value:
        value = {k: v for k, v in value.items() if v != BestAt.model_fields[k].default}
    if isinstance(value, FunctionName) and key == "loss":
        return f"loss {value}"
    if isinstance(value, FunctionName):
        return (
            equation(key, value) if key == "teacher.tau" else _described(f"{key}.function", value)
        )
    if isinstance(value, bool):
        return WORDS.get(key, symbol(key)) + " off" * (not value)
    if value in ("eta", "local"):
        return equation(key, symbol(value)) if value == "eta" else "locally optimal rate"
    return _described(key, value)


def _leaves(values: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    """Yield (dotted key, value). A schedule is not split, and a function's value is its name."""
    for name, value in values.items():
        key = within + name
        if not isinstance(value, Mapping) or value.keys() & SINGLE_PHRASE or key in WHOLE_KEYS:
            yield key, value
            continue
        if title := value.get("name") or value.get("function") or value.get("formula"):
            written = f"{title}()" if value.get("function") else typeset.formula(title)
            yield key, title if "name" in value else FunctionName(written)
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
        for key in found.keys() - _in_use(request.model) - {"K", "M", "activation"}:
            if (
                request.kind == "analysis"
                and key in ALWAYS[request.model.network]
                and key not in wanted
            ):
                found[key] = None  # it may not depend on the start, the rate or the rule
            elif key not in ALWAYS[request.model.network] and ".parameters." not in key:
                found[key] = Default(found[key])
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
    links = [(path, text) for path, text in curve.links if path[-1] != "seed"]
    texts = [text for _, text in links] + [text for text, _ in panel.derived.values()]
    used = set[str]().union(*map(mentioned, texts), *(guide.constants for guide in curve.guides))
    parameters = {name: v for name, v in curve.parameters.items() if built_in and name in used}
    found: Phrases = {name: _phrase(name, value) for name, value in parameters.items()}
    of_runs = [_of_run(request, wanted) for request in requests]
    for key in dict.fromkeys(key for each in of_runs for key in each):
        phrases = [phrase for each in of_runs if (phrase := each.get(key))]
        found[key] = phrases[0] if phrases and (len({*phrases}) == 1 or not curve.varied) else None
    written = _written(curve, requests[0]) if built_in else {}
    for name, value in written.items():
        own = value.items() if name in SECTIONS else [("", value)]
        keyed = {f"{name}.{part}".rstrip("."): item for part, item in own}
        found |= {key: _phrase(key, item) for key, item in keyed.items() if key in found}
    if not curve.varied:
        return found
    whole = panel.options.get("at_minimum") or "plateau_length" in str(panel.options.get("show"))
    until = "up to" if whole or any("passage(" in text for text in texts) else "at"
    timed = [r for r in requests if r.source == "simulation"] or requests
    ends = {t[-1] for r in timed if (t := getattr(r.options, "t", None))}
    if len(ends) == 1 and not any("options.t" in request.linked for request in requests):
        found["t"] = f"{until} {_phrase('t', *ends)}"
    for path, text in links:
        key = ".".join(map(str, path[path[0] != "experiment" :])).replace("t.parameters.", "t.")
        if path[0] == "model" and path[1] in written:
            continue
        if path[0] == "time":
            found["t"] = (
                f"{until} {equation('t', typeset.formula(text))}"
                if path[1] == "stop"
                else found.get("t")
            )
        elif not text.isidentifier() or text != path[-1]:
            found[key] = equation(key, typeset.formula(text))
        else:
            found[key] = ""
    for key in curve.varied:
        section, _, name = key.partition(".")
        if section == "model" and panel.options.get("names"):
            found |= {each: "" for each in found if each.startswith(f"{name}.")}
        found[key.replace(".parameters", "") if section == "experiment" else name] = ""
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


def _alternatives(texts: Sequence[str]) -> str | None:
    """Join "a = 1", "a = 2" into "a = 1 or 2", and likewise rules and units; None for others."""
    sides = [text.partition(" = ") for text in texts]
    if all(a == sides[0][0] and b and " " not in c for a, b, c in sides):
        *first, last = (f"{'$' * (c.count('$') % 2)}{c}" for _, _, c in sides)
        key = sides[0][0] + "$" * (sides[0][0].count("$") % 2)
        return f"{key} = {', '.join(first)} or {last}".replace("$ = $", " = ")
    for noun in " rule", " units":
        if all(re.fullmatch(rf"\S+{noun}", text) for text in texts):
            return f"{', '.join(text.removesuffix(noun) for text in texts[:-1])} or {texts[-1]}"
    return None


def _statements(text: str) -> set[str]:
    """Return a text's phrases as a label would put them: "Hebb" for "Hebb rule", to 4 digits."""
    text = re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.4g}", text)
    phrases = filter(None, re.split(r", (?![-\d])", text))
    return {re.sub(r"^at | (rule|units|student|gradient)$", "", each) for each in phrases}


def _of_curves(curves: Sequence[tuple[str, Phrases]], said: Phrases) -> list[str]:
    """Return a text for the settings that a panel's curves share, then texts for their own.

    ``curves`` holds (label, phrases). The keys in ``said`` were already stated, and are omitted.
    """
    shared = _without(_common(phrases for _, phrases in curves), said)

    merged: dict[str, Phrases] = {}
    for label, phrases in curves:  # several entries may draw parts of one curve
        merged.setdefault(label, {}).update({k: v for k, v in phrases.items() if v})
    own = {label: _without(phrases, said | shared) for label, phrases in merged.items()}
    texts = list(map(_listed, own.values()))
    named = all(
        _statements(label) <= _statements(text) for label, text in zip(own, texts, strict=True)
    )
    if len(texts) > 1 and named and (joined := _alternatives(texts)):
        return [_listed(shared), joined]
    by_text: dict[str, list[str]] = {}
    for label, phrases in own.items():  # without defaults, and without what the legend says
        new = {k: v for k, v in phrases.items() if v and not _statements(v) <= _statements(label)}
        text = _listed({k: v for k, v in new.items() if type(v) is not Default})
        by_text.setdefault(text, []).append(label)
    named_texts = ((" and ".join(names), text) for text, names in by_text.items() if text)
    return [_listed(shared), *(f"{name}: " * bool(name) + text for name, text in named_texts)]


def _rounded(text: str) -> str:
    """Round the long numbers in a text's math: to 3 digits, or more to tell them from others."""
    numbers = {float(n) for math in MATH.findall(text) for n in re.findall(r"\d+\.?\d*", math)}

    def short(found: re.Match[str]) -> str:
        value = float(found[0])
        for digits in range(3, EXACT):
            near = float(f"{value:.{digits}g}")
            alike = {each for each in numbers if float(f"{each:.{digits}g}") == near}
            if len(alike) == 1 and not near.is_integer():
                return f"{near:.{digits}g}"
        return found[0]

    return MATH.sub(lambda math: LONG_NUMBER.sub(short, math[0]), text)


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
    for letter, described in zip(letters([p.inset_of for p in panels]), of_panels, strict=True):
        curves = [each for each in described if "experiment" not in each[1]]
        experiments = [each for each in described if "experiment" in each[1]]
        own = _of_curves(experiments, {})
        if len(experiments) == 1 and experiments[0][0]:
            own[0] = f"{experiments[0][0]}: {own[0]}"
        texts.setdefault("; ".join(filter(None, _of_curves(curves, said) + own)), []).append(letter)
    parts = [_listed(said)]
    for text, named in texts.items():
        if len(named) < len(panels):
            parts.append(text and f"({', '.join(named)}) {text}")
        else:
            parts[0] = "; ".join(filter(None, [parts[0], text]))
    whole = ". ".join(filter(None, parts))
    return whole and f"{_rounded(whole)}."
