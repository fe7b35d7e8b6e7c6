"""Labels in a plot: escaping the user's text, naming quantities, and wrapping lines."""

import re
import warnings
from collections.abc import Sequence

from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser

from learndyn.figures import typeset
from learndyn.figures.layout import Panel
from learndyn.figures.symbols import MATH, symbol

MOST_ENTRIES = 2
"""With more entries of one matrix than this, an axis is labelled with generic indices."""


def _parses(math: str) -> bool:
    try:
        MathTextParser("path").parse(math)
    except (ValueError, RecursionError):
        cause = f"{math} is not math that matplotlib knows; it is drawn as text"
        warnings.warn(cause, stacklevel=2)
        return False
    return True


def literal(text: str) -> str:
    """Return text for matplotlib, with every $ escaped except around well-formed ``$math$``."""
    parts = MATH.split(text)
    return "".join(
        part if i % 2 and _parses(part) else re.sub(r"\\?\$", r"\\$", part)
        for i, part in enumerate(parts)
    )


def quantity_label(panel: Panel, quantity: str) -> str:
    """Return a quantity's symbol, or the label of one that is a formula."""
    if quantity not in panel.derived:
        return symbol(quantity)
    return typeset.formula(quantity) if quantity == panel.derived[quantity][0] else quantity


def axis_label(panel: Panel, quantities: Sequence[str]) -> list[str]:
    """Return the symbols for an axis of these quantities. Many matrix entries share one symbol."""
    bases = [name.partition("[")[0] for name in quantities]
    names = []
    for base, name in zip(bases, quantities, strict=True):
        if bases.count(base) > MOST_ENTRIES and re.fullmatch(r"\w+\[[\d,]+\]", name):
            name = f"{base}[{'i,j' if ',' in name else 'i'}]"
        names.append(literal(quantity_label(panel, name)))
    return list(dict.fromkeys(names))


def _millimetres(line: str, font: FontProperties, dpi: float) -> float:
    is_math = bool(MATH.search(line))
    line = line if is_math else line.replace(r"\$", "$")
    renderer: RendererBase = RendererAgg(1, 1, dpi)  # type: ignore[no-untyped-call]
    return renderer.get_text_width_height_descent(line, font, is_math)[0] / dpi * 25.4


def wrap(text: str, font: FontProperties, width: float, dpi: float) -> str:
    """Break text at spaces outside math, so that its lines fit a width in millimetres."""
    if "\n" in text:
        return "\n".join(wrap(line, font, width, dpi) for line in text.split("\n"))
    is_short = len(text) * font.get_size_in_points() * 0.25 < width
    if is_short or _millimetres(text, font, dpi) <= width:
        return text
    lines = [""]
    for word in re.findall(rf" *(?:(?:{MATH.pattern[1:-1]})|\S)+", text):
        if lines[-1] and _millimetres(lines[-1] + word, font, dpi) > width:
            lines.append(word.lstrip())
        else:
            lines[-1] += word
    return "\n".join(lines)
