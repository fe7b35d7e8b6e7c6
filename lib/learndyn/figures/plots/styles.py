"""The style of each series, chosen for the whole figure so that equal labels look the same."""

import itertools
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.colors import to_hex

from learndyn.figures.layout import Curve
from learndyn.figures.plots.series import Series

Names = Sequence[Hashable]

DASHES = ("solid", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)), (0, (8, 2)), (0, (2.2, 1)))
GUIDE_DASHES = ((0, (1, 1.6)), (0, (4, 2)), (0, (5, 1.5, 1, 1.5)))
MARKERS = ("D", "o", "s", "^", "v", "p", "X", "<", ">", "*", "P", "h", "d")
MORE_COLOURS = ("#8c564b", "#7f7f7f", "#6a3d9a", "#999933", "#882255", "#004d40", "#e41a1c")
"""Colours added to the style's palette, unless that is grey or also cycles through dashes."""


def _cycle() -> list[dict[str, Any]]:
    cycle = [{"color": "black", **each} for each in matplotlib.rcParams["axes.prop_cycle"]]
    colours = [to_hex(each["color"]) for each in cycle]
    if cycle[0].keys() == {"color"} and any(len({c[1:3], c[3:5], c[5:]}) > 1 for c in colours):
        cycle += [{"color": each} for each in MORE_COLOURS if each not in colours]
    return cycle


def has_own_shapes() -> bool:
    """Tell whether the style's property cycle varies dashes or markers, and not only colour."""
    return bool(matplotlib.rcParams["axes.prop_cycle"].keys & {"linestyle", "marker", "dashes"})


def _indices(groups: Sequence[Names], fixed: Mapping[Hashable, int]) -> dict[Hashable, int]:
    """Return an index for each name, so that no two names in the same group have the same one."""
    places = dict(fixed)
    for name in dict.fromkeys(itertools.chain(*groups)):
        taken = {places.get(other) for group in groups if name in group for other in group}
        places.setdefault(name, next(n for n in itertools.count() if n not in taken))
    return places


def _style(entry: Mapping[str, Any], colour: int, shape: int) -> dict[str, Any]:
    style = {"linestyle": DASHES[shape % len(DASHES)], "marker": MARKERS[shape % len(MARKERS)]}
    if colour % 2:  # open and larger, so that a filled marker at the same place shows through
        style |= {"fillstyle": "none", "markersize": 1.35 * matplotlib.rcParams["lines.markersize"]}
    return style | dict(entry)


def _explicit_style(curve: Curve) -> dict[str, Any]:
    explicit = {"color": curve.color and to_hex(curve.color), "marker": curve.marker}
    return {key: value for key, value in (explicit | {"linestyle": curve.line}).items() if value}


def _factors(series: Sequence[Series]) -> dict[str, list[str]]:
    """Return {"a, b": [a, b]} if the labels are all combinations of two swept keys; else {}."""
    pairs = {each.curve.label: each.curve.label.split(", ") for each in series}
    if any(len(pair) != 2 for pair in pairs.values()):
        return {}
    counts = [len({pair[i] for pair in pairs.values()}) for i in (0, 1)]
    return pairs if min(counts) > 1 and counts[0] * counts[1] == len(pairs) else {}


def assign(panels: Mapping[str, Sequence[Series]], together: Iterable[str]) -> None:
    """Fill in each series' ``style``. ``together`` names the panels that share a legend.

    Colour distinguishes curves. Dashes and markers distinguish quantities, or else the values of
    the second of two swept keys.
    """
    main = {k: [s for s in series if s.use.source != "guide"] for k, series in panels.items()}
    labels = [name for series in main.values() for name in {s.curve.label for s in series}]
    quantities = {k: list(dict.fromkeys(s.quantity for s in series)) for k, series in main.items()}
    explicit: dict[str, dict[str, Any]] = {}
    for curve in (each.curve for each in itertools.chain(*main.values())):
        explicit[curve.label] = _explicit_style(curve) | explicit.get(curve.label, {})
    explicit[""] = {}
    factors = {k: _factors(series) if len(quantities[k]) == 1 else {} for k, series in main.items()}

    def own(each: Series) -> dict[str, Any]:
        return explicit.get(each.curve.label, {}) | _explicit_style(each.curve)

    def coloured_by(letter: str, each: Series) -> Hashable:
        label = each.curve.label
        repeated = label and labels.count(label) > 1
        alone = len({s.number for s in main[letter]}) == 1 and not repeated
        if alone and len(quantities[letter]) > 1 and "color" not in own(each):
            return "quantity", each.quantity
        return factors[letter].get(label, [label])[0] or each.number

    def grouped(by_panel: Mapping[str, Names]) -> list[Names]:
        return [*by_panel.values(), [name for k in together for name in by_panel.get(k, ())]]

    together, cycle = list(together), _cycle()
    palette = [to_hex(entry["color"]) for entry in cycle]
    names = {k: [coloured_by(k, s) for s in series] for k, series in main.items()}
    fixed = {
        coloured_by(k, s): palette.index(to_hex(own(s)["color"]))
        for k, series in main.items()
        for s in series
        if "color" in own(s) and to_hex(own(s)["color"]) in palette and not has_own_shapes()
    }
    colours = _indices(grouped(names), fixed)
    second_keys = {k: [pair[1] for pair in pairs.values()] for k, pairs in factors.items()}
    shaped_by = {k: shown if len(shown) > 1 else second_keys[k] for k, shown in quantities.items()}
    shapes = _indices(grouped(shaped_by), {})
    guides = {k: [s for s in series if s.use.source == "guide"] for k, series in panels.items()}
    dashes = _indices(grouped({k: [s.use.label for s in each] for k, each in guides.items()}), {})
    for letter in panels:
        several = len(quantities[letter]) > 1
        for each in main[letter]:
            name = coloured_by(letter, each)
            colour = place = colours[name]
            shape = shapes[each.quantity] if several else colour
            if pair := factors[letter].get(each.curve.label):
                shape = shapes[pair[1]]
            if (several or pair) and has_own_shapes() and name != ("quantity", each.quantity):
                place = colour * len(shapes) + shape
            each.style.update(_style(cycle[place % len(cycle)], colour, shape))
            # A curve's own marker goes to its first quantity, so that the others still differ.
            later = several and each.quantity != quantities[letter][0]
            each.style.update({k: v for k, v in own(each).items() if not (later and k == "marker")})
        for each in guides[letter]:
            beside = [s for s in main[letter] if s.number == each.number]
            beside = [s for s in beside if s.quantity == each.quantity] or beside
            each.style["color"] = beside[0].style["color"] if beside else "0.25"
            each.style["linestyle"] = GUIDE_DASHES[dashes[each.use.label] % len(GUIDE_DASHES)]
        _warn_of_equal_styles(letter, main[letter])


def _warn_of_equal_styles(letter: str, series: Sequence[Series]) -> None:
    seen: dict[Hashable, Series] = {}
    marked = {(s.number, s.quantity) for s in series if s.use.source != "theory"}
    for each in series:
        shape = "linestyle", "dashes"
        if (each.number, each.quantity) in marked:  # its markers then identify the line
            shape = "marker", "fillstyle"
        appearance = to_hex(each.style["color"]), *(str(each.style.get(key)) for key in shape)
        first = seen.setdefault(appearance, each)
        if (first.curve.label, first.quantity) != (each.curve.label, each.quantity):
            names = (", ".join(filter(None, [s.quantity, s.curve.name])) for s in (first, each))
            cause = "'{}' and '{}' look the same".format(*names)
            advice = "Give them a color, line or marker, or split the panel"
            warnings.warn(f"panel {letter}: {cause}. {advice}", stacklevel=2)
            return
