"""Naming a curve after the values that distinguish it from the others."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from learndyn.figures import typeset
from learndyn.figures.spec.sections import Path
from learndyn.figures.symbols import MATH, PROPER_NAMES, symbol
from learndyn.models.base import as_list
from learndyn.models.dotted import RATES, of_phase

NAMING_SECTIONS = ("model", "analysis", "parameters", "experiment")
"""The top-level keys whose overrides make a curve's default label, if it has any of them."""
TEMPLATES = {
    "rule": "{}",
    "activation": "{}",
    "teacher_activation": "{} teacher",
    "target": "target {}",
    "loss": "{} loss",
    "tasks.heads": "{} heads",
    "tasks.count": "{} tasks",
    "task": "task {}",
    "dataset.cluster": "classes from {}",
    "dataset.holdout": "a share of {} held out",
    "mixture.labels": "cluster labels {}",
    "mixture.means": "cluster means {}",
    "gradient": "gradient {}",
    "batch": "batches of {}",
    "spectrum.modes": "{} bands",
    "start": "{} start",
    "student": "{} student",
    "students": "{} students",
    "from_run": "theory from the start of run {}",
    "level": "plateau's end at {}",
}
"""Format strings for a legend, for the model's keys that have no mathematical symbol."""
MOST_LISTED = 8
"""A legend shortens a longer list to its first and last values."""


def _array(values: list[Any], digits: int, as_rows: bool = False) -> str:
    """Return a vector as (a, b), and a matrix as (a, b; c, d), or diag(a, b) unless as_rows."""
    rows = [[_value(item, True, digits) for item in as_list(row)] for row in values]
    off_diagonal = {item for i, row in enumerate(rows) for k, item in enumerate(row) if i != k}
    if not isinstance(values[0], list):
        text = f"({', '.join(row[0] for row in rows if row)})"
    elif not as_rows and off_diagonal == {"$0$"} and {*map(len, rows)} == {len(rows)}:
        text = rf"\mathrm{{diag}}({', '.join(row[i] for i, row in enumerate(rows))})"
    else:
        text = f"({'; '.join(', '.join(row) for row in rows)})"
    is_math = all(MATH.fullmatch(item) for row in rows for item in row)
    return f"${text.replace('$', '')}$" if is_math else text


def _value(value: Any, pretty: bool, digits: int) -> str:
    if isinstance(value, list) and pretty and len(value) > MOST_LISTED:
        first, last = (_value(item, pretty, digits) for item in (value[0], value[-1]))
        return f"{len(value)} values from {first} to {last}"
    if isinstance(value, list) and pretty and value:
        return _array(value, digits)
    if isinstance(value, list):
        return f"[{', '.join(_value(item, pretty, digits) for item in value)}]"
    if isinstance(value, Mapping) and "formula" in value:
        return typeset.formula(str(value["formula"])) if pretty else str(value["formula"])
    text = str(value).strip().lower()
    try:
        amount = float(text.replace(".inf", "inf")) or 0.0
    except ValueError:
        return PROPER_NAMES.get(text, text) if pretty else text
    return f"${typeset.number(amount, digits)}$" if pretty else f"{amount:.{digits}g}"


def equation(key: str, value: str, pretty: bool = True) -> str:
    return f"{symbol(key) if pretty else key} = {value}".replace("$ = $", " = ")


def _shortened(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= MOST_LISTED else f"{len(names)} classes"


def _polynomial(coefficients: Any, digits: int) -> str:
    terms = [(k, _value(c, True, digits)) for k, c in enumerate(as_list(coefficients))]
    match [term for term in terms if term[1] != "$0$"]:
        case [(order, "$1$")]:
            return rf"$\mathrm{{He}}_{{{order}}}$"
    return f"Hermite {_value(coefficients, True, digits)}"


def _schedule(value: Mapping[str, Any], digits: int) -> str:
    form, preposition = ("steps", "from") if "steps" in value else ("points", "at")
    pairs = [[_value(each, True, digits) for each in pair] for pair in value[form]]
    parts = [f"{level} {preposition} {equation('t', since)}" for since, level in pairs]
    parts[2:-1] = ["..."] if len(parts) > 4 else parts[2:-1]
    return (" and " if form == "steps" else " to ").join(parts)


def _phases(phases: Any, pretty: bool, digits: int) -> list[str]:
    found = []
    for phase in as_list(phases):
        changed = [key for key in sorted(phase) if key != "from"]
        what = [each for key in changed for each in _phrases(key, phase[key], pretty, digits)]
        since = equation("t", _value(phase["from"], pretty, digits), pretty)
        found += [f"{' and '.join(what)} from {since}"] if what else []
    if pretty and len(found) > 4:
        found[2:-1] = ["..."]
    return found or ["no phases"]


def _special_phrase(key: str, value: Any, digits: int) -> str | None:
    """Return one phrase for a polynomial, a schedule or a file; None for any other value."""
    if not isinstance(value, Mapping):
        return None
    if "hermite" in value:
        return TEMPLATES[key].format(_polynomial(value["hermite"], digits))
    if value.keys() & {"steps", "points"} and key not in ("time", "analysis"):
        return equation(key, _schedule(value, digits))
    if "best_at" in value:
        return f"{symbol(key)} best at {equation('t', _value(value['best_at'], True, digits))}"
    if key == "spectrum.values" and "file" in value:
        return f"{symbol(key)}: {value['column']} in {PurePosixPath(value['file']).name}"
    return None


def _phrases(key: str, value: Any, pretty: bool, digits: int) -> list[str]:
    if key == "phases":
        return _phases(value, pretty, digits)
    if key == "test" and isinstance(value, Mapping) and value:
        changes = (
            each for name in sorted(value) for each in _phrases(name, value[name], pretty, digits)
        )
        return [f"errors measured with {' and '.join(changes)}"]
    if key == "dataset" and isinstance(value, Mapping) and "file" in value:
        chosen = {name: value[name] for name in ("cluster", "labels", "holdout") if value.get(name)}
        name = PurePosixPath(str(value["file"])).name
        return [f"data set {name}", *(_phrases(key, chosen, pretty, digits) if chosen else ())]
    if key == "dataset.labels" and isinstance(value, Mapping):
        by_label = defaultdict(list)
        for name, label in value.items():
            by_label[_value(label, pretty, digits)].append(name)
        return [f"label {label} for {_shortened(names)}" for label, names in by_label.items()]
    if pretty and key == "batch" and str(value).strip().lower() == "full":
        return ["full batches"]
    if (
        pretty
        and key == "mixture.means"
        and isinstance(value, list)
        and 0 < len(value) <= MOST_LISTED
    ):
        return [TEMPLATES[key].format(_array(value, digits, as_rows=True))]
    if pretty and key == "loss" and isinstance(value, Mapping) and value.keys() == {"formula"}:
        return [f"loss {_value(value, pretty, digits)}"]
    if key == "gradient" and isinstance(value, list) and len(value) > 1:
        return ["a rule of its own in place of the gradient"]
    if key.startswith("phases.") and pretty:
        place, own = of_phase(key.split(".")[1:])
        if own == "from":
            return [f"phase {place + 1} from {equation('t', _value(value, pretty, digits))}"]
        if not own:
            return _phases(value, pretty, digits)
        return [f"{each} in phase {place + 1}" for each in _phrases(own, value, pretty, digits)]
    if key.endswith((".hermite", ".steps", ".points")) and pretty and isinstance(value, list):
        key, _, form = key.rpartition(".")
        value = {form: value}
    if pretty and (special := _special_phrase(key, value, digits)):
        described = "hermite", "steps", "points", "best_at", "file", "column"
        rest = {k: v for k, v in value.items() if k not in described and "best_at" in value}
        return [special, *(_phrases(key, rest, pretty, digits) if rest else ())]
    if isinstance(value, Mapping) and value and (key == "rule" or value.keys() != {"formula"}):
        inner = sorted(value, key=lambda name: (name not in ("name", "function", "formula"), name))
        omitted = {"inputs"} if "column" in value else {"inputs", "file"}
        parts = [(f"{key}.{name}", value[name]) for name in inner if name not in omitted]
        return [phrase for part in parts for phrase in _phrases(*part, pretty, digits)]
    if value is None or value == {}:
        return ["clean teacher" if key == "teacher" else f"no {key}"]
    key = key.removesuffix(".name")
    owner, _, last = key.rpartition(".")
    if last in ("function", "formula"):
        text = typeset.formula(str(value)) if pretty and last == "formula" else str(value)
        if pretty and owner in RATES:
            return [equation(owner, text)]
        return [TEMPLATES.get(owner, "{}").format(text) if pretty else text]
    text = str(value) if last in ("file", "column", "cluster") else _value(value, pretty, digits)
    if pretty and key == "optimiser" and isinstance(value, str):
        return [PROPER_NAMES.get(value.lower(), value)]
    if pretty and key == "task" and isinstance(value, list):
        return [f"tasks mixed as {text}"]
    return [
        TEMPLATES[key].format(text) if pretty and key in TEMPLATES else equation(key, text, pretty)
    ]


def describe(changes: Sequence[tuple[Path, Any]], pretty: bool, digits: int = 6) -> list[str]:
    """Return a phrase for each (path, value): with $math$ for a legend if ``pretty``."""
    keyed = [(".".join(path[1:]) or path[0], value) for path, value in changes]
    return [phrase for key, value in keyed for phrase in _phrases(key, value, pretty, digits)]
