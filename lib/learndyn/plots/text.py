"""Users' text in a plot."""

import re
import warnings

from matplotlib.mathtext import MathTextParser

_MATH = re.compile(r"((?<!\\)\$(?=\S)[^$\n]+(?<=[^\s\\])\$(?!\d))")


def _parses(math: str) -> bool:
    try:
        MathTextParser("path").parse(math)
    except (ValueError, RecursionError):
        warnings.warn(
            f"{math} is not math that matplotlib knows; it is drawn as text", stacklevel=2
        )
        return False
    return True


def literal(text: str) -> str:
    """Return text for matplotlib, in which only well-formed ``$math$`` is special.

    As in Markdown, math has no space just inside its dollars and no digit just after them, so that
    "$5 or $6" stays as it is.
    """
    parts = _MATH.split(text)
    return "".join(
        part if i % 2 and _parses(part) else re.sub(r"\\?\$", r"\\$", part)
        for i, part in enumerate(parts)
    )
