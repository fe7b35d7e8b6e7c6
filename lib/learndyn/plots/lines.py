"""Series as lines and markers, told apart by shape as well as by colour."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from learndyn.plots.series import Series
from learndyn.text.symbols import symbol

Entry = tuple[Artist, str]
"""A line of the legend."""

DASHES = ("solid", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)), (0, (8, 2)), (0, (2.2, 1)))
MARKERS = ("D", "o", "s", "^", "v", "p", "X")
GUIDE_DASHES = ((0, (1, 1.6)), (0, (4, 2)), (0, (5, 1.5, 1, 1.5)))
DOT: dict[str, Any] = {"marker": "o", "markersize": 4, "zorder": 2.5}
MOST_PAIRS = 6
"""Up to this many, the legend lists each quantity of each curve; beyond, the two separately."""


def look(colour: int, shape: int, line: str | None = None) -> dict[str, Any]:
    """Return the style for a place in the palette and a place among the shapes."""
    palette = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    style = {
        "color": palette[colour % len(palette)],
        "linestyle": line or DASHES[shape % len(DASHES)],
        "marker": MARKERS[shape % len(MARKERS)],
    }
    if colour % 2:  # open and larger, so that a filled marker at the same place shows through
        style |= {"fillstyle": "none", "markersize": 1.35 * matplotlib.rcParams["lines.markersize"]}
    return style


def _handle(style: dict[str, Any], series: Sequence[Series]) -> Line2D:
    sources = {each.use.source for each in series}
    hidden: dict[str, Any] = {} if "theory" in sources else {"linestyle": "none"}
    hidden |= {} if "simulation" in sources else {"marker": "none"}
    if style["linestyle"] == "none" and "simulation" not in sources:
        hidden |= DOT
    return Line2D([], [], **style | hidden)


def draw_lines(axes: Axes, series: Sequence[Series], *, dots: bool = False) -> list[Entry]:
    """Draw theory as lines or dots, simulation as markers and guides thinly; return the legend."""
    main = [each for each in series if each.use.source != "guide"]
    curves = {each.number: each.curve for each in main}
    quantities = list(dict.fromkeys(each.quantity for each in main))

    def style_of(each: Series) -> dict[str, Any]:
        which = quantities.index(each.quantity) if each.quantity in quantities else 0
        colour = each.number if len(curves) > 1 or len(quantities) == 1 else which
        style = look(colour, which if len(quantities) > 1 else each.number, each.curve.line)
        return style | {"linestyle": "none"} if dots else style

    guides: dict[str, Line2D] = {}
    for each in series:
        style, shown = style_of(each), np.isfinite(each.value) & np.isfinite(each.x)
        for scale, values in (axes.get_xscale(), each.x), (axes.get_yscale(), each.value):
            shown &= values > 0 if scale == "log" else True
        value = np.where(shown, each.value, np.nan)
        if each.use.source == "simulation":
            style |= {"linestyle": "none", "elinewidth": 0.6, "zorder": 3}
            axes.errorbar(each.x, value, each.stderr, **style)
        elif each.use.source == "theory":
            style["marker"] = "_" if len(value) == 1 else "none"
            axes.plot(each.x, value, **style | (DOT if dots else {}))
        elif shown.any():
            labels = list(dict.fromkeys([*guides, each.use.label]))
            dashes = GUIDE_DASHES[labels.index(each.use.label) % len(GUIDE_DASHES)]
            thin: dict[str, Any] = {"linestyle": dashes, "linewidth": 0.7}
            if len(value) == 1:
                thin = {"linestyle": "none", "marker": "*", "markersize": 8, "zorder": 4}
                thin |= {"markerfacecolor": "white"}
            axes.plot(each.x, value, color=style["color"], scaley=len(value) == 1, **thin)
            guides.setdefault(each.use.label, Line2D([], [], color="0.25", **thin))

    entries: list[Entry] = []
    if min(len(curves), len(quantities)) == 1 or len(curves) * len(quantities) <= MOST_PAIRS:
        for number, quantity in dict.fromkeys((each.number, each.quantity) for each in main):
            own = [each for each in main if (each.number, each.quantity) == (number, quantity)]
            words = [symbol(quantity) if len(quantities) > 1 else "", curves[number].label]
            entries.append((_handle(style_of(own[0]), own), ", ".join(filter(None, words))))
    else:
        for number, curve in curves.items():
            own = [each for each in main if each.number == number]
            entries.append((_handle(look(number, 0, curve.line), own), curve.label))
        for which, quantity in enumerate(quantities):
            entries.append((_handle(look(0, which) | {"color": "0.45"}, main), symbol(quantity)))
    return entries + [(handle, label) for label, handle in guides.items()]
