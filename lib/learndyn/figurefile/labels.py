"""Naming a curve after the values that set it apart."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.figurefile.sections import Path
from learndyn.text.symbols import symbol

PROPER_NAMES = {
    "hebb": "Hebb",
    "adatron": "AdaTron",
    "cutoff": "cut-off",
    "bayes": "Bayes",
    "gibbs": "Gibbs",
    "gaussian": "Gaussian",
    "relu": "ReLU",
}


def _value(value: Any, pretty: bool) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_value(item, pretty) for item in value)}]"
    text = str(value).strip().lower()
    try:
        number = float(text.replace(".inf", "inf")) or 0.0
    except ValueError:
        return PROPER_NAMES.get(text, text) if pretty else text
    if not pretty:
        return f"{number:.12g}"
    if number == math.inf:
        return r"$\infty$"
    digits, _, exponent = f"{number:.6g}".partition("e")
    if exponent:
        digits = ("" if digits == "1" else rf"{digits}\times") + f"10^{{{int(exponent)}}}"
    return f"${digits}$"


def _phrases(key: str, value: Any, pretty: bool) -> list[str]:
    if isinstance(value, Mapping) and value:
        inner = sorted(value, key=lambda name: (name not in ("name", "function", "formula"), name))
        inner = [name for name in inner if name not in ("file", "inputs")]
        return [
            phrase for name in inner for phrase in _phrases(f"{key}.{name}", value[name], pretty)
        ]
    if value is None or value == {}:
        return ["clean teacher" if key == "teacher" else f"no {key}"]
    key = key.removesuffix(".name")
    if key.endswith((".function", ".formula")):
        return [str(value)]
    if pretty and key in ("rule", "activation"):
        return [_value(value, pretty)]
    phrase = f"{symbol(key) if pretty else key} = {_value(value, pretty)}"
    return [phrase.replace("$ = $", " = ")]


def describe(changes: Sequence[tuple[Path, Any]], pretty: bool) -> list[str]:
    """Return a phrase for each value: with math for a legend if ``pretty``, else plain."""
    return [
        phrase
        for path, value in changes
        for phrase in _phrases(".".join(path[1:]) or path[0], value, pretty)
    ]
