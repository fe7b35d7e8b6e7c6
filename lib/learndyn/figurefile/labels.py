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
TELLING = ("model", "analysis", "parameters", "experiment")
"""The sections that name a curve, if it changes any of them."""


def number(amount: float, digits: int = 6) -> str:
    """Return a number as math, without the dollars."""
    if amount == math.inf:
        return r"\infty"
    text, _, exponent = f"{amount:.{digits}g}".partition("e")
    if exponent:
        text = ("" if text == "1" else rf"{text}\times") + f"10^{{{int(exponent)}}}"
    return text


def _value(value: Any, pretty: bool, digits: int) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_value(item, pretty, digits) for item in value)}]"
    if isinstance(value, Mapping) and "formula" in value:
        return str(value["formula"])
    text = str(value).strip().lower()
    try:
        amount = float(text.replace(".inf", "inf")) or 0.0
    except ValueError:
        return PROPER_NAMES.get(text, text) if pretty else text
    if not pretty:
        return f"{amount:.{digits}g}"
    return f"${number(amount, digits)}$"


def _phrases(key: str, value: Any, pretty: bool, digits: int) -> list[str]:
    if isinstance(value, Mapping) and value and (key == "rule" or value.keys() != {"formula"}):
        inner = sorted(value, key=lambda name: (name not in ("name", "function", "formula"), name))
        inner = [name for name in inner if name not in ("file", "inputs")]
        return [
            phrase
            for name in inner
            for phrase in _phrases(f"{key}.{name}", value[name], pretty, digits)
        ]
    if value is None or value == {}:
        return ["clean teacher" if key == "teacher" else f"no {key}"]
    key = key.removesuffix(".name")
    if key.rpartition(".")[2] in ("function", "formula"):
        return [str(value)]
    if pretty and key in ("rule", "activation"):
        return [_value(value, pretty, digits)]
    phrase = f"{symbol(key) if pretty else key} = {_value(value, pretty, digits)}"
    return [phrase.replace("$ = $", " = ")]


def describe(changes: Sequence[tuple[Path, Any]], pretty: bool, digits: int = 6) -> list[str]:
    """Return a phrase for each value: with math for a legend if ``pretty``, else plain."""
    return [
        phrase
        for path, value in changes
        for phrase in _phrases(".".join(path[1:]) or path[0], value, pretty, digits)
    ]
