"""Formatting a value on one line, for messages."""

import json
from typing import Any


def brief(value: Any) -> str:
    """Return a value as one line of YAML. A long list of numbers is shortened to its ends."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dict):
        given = (f"{key}: {brief(item)}" for key, item in value.items() if item is not None)
        return f"{{{', '.join(given)}}}"
    if isinstance(value, list):
        if len(value) > 6 and all(isinstance(item, float) for item in value):
            return f"{len(value)} values from {brief(value[0])} to {brief(value[-1])}"
        return f"[{', '.join(map(brief, value))}]"
    plain = isinstance(value, str) and value.isprintable() and " " not in value and value
    return value if plain else json.dumps(value, ensure_ascii=False)


def printable(text: str) -> str:
    """Replace control characters, with which a file could manipulate a terminal, by spaces."""
    return "".join(c if c.isprintable() else " " for c in text)
