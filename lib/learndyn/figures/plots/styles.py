"""The style of each series, chosen for the whole figure so that equal labels look the same."""

import itertools
import math
import re
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.colors import to_hex

from learndyn.figures.layout import Curve
from learndyn.figures.plots.series import Series

Names = Sequence[Hashable]

DASHES = ("solid", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)), (0, (8, 2)), (0, (2.2, 1)))
GUIDE_DASHES = ((0, (4, 2)), (0, (1, 1.6)), (0, (5, 1.5, 1, 1.5)))
MARKERS = ("D", "o", "s", "^", "v", "p", "X", "<", ">", "*", "P", "h", "d")
MORE_COLOURS = ("#8c564b", "#6a3d9a", "#999933", "#882255", "#004d40", "#e41a1c", "#000080")
"""Colours added to the style's palette, unless that is grey or also cycles through dashes."""
RULES = ("hebb", "perceptron", "adatron", "optimal", "cut-off", "gibbs", "bayes")
"""The labels that always get the same colour and marker: those at their place in this list."""
RAMPS = (("viridis", 0.05, 0.8), ("inferno", 0.42, 0.85), ("bone", 0.1, 0.7))
"""Colour maps for ordered values, with the part of each that is used. Each key gets the next."""
VALUE = re.compile(
    r"(.+?) ?(?:=|of) ?(?:\\infty|(-?\d+\.?\d*)?(?:\\times)?(?:10\^\{(-?\d{1,2})\})?)"
)
"""Matches a label such as "eta = 2\\times10^{-3}", without its dollars."""


def _is_colourful() -> bool:
    """Tell whether the style's property cycle has colours, and nothing else."""
    cycle = matplotlib.rcParams["axes.prop_cycle"]
    colours = map(to_hex, cycle.by_key().get("color", ()))
    return cycle.keys == {"color"} and any(len({c[1:3], c[3:5], c[5:]}) > 1 for c in colours)


def _cycle() -> list[dict[str, Any]]:
    cycle = [{"color": "black", **each} for each in matplotlib.rcParams["axes.prop_cycle"]]
    colours = [to_hex(each["color"]) for each in cycle]
    return cycle + [{"color": c} for c in MORE_COLOURS if _is_colourful() and c not in colours]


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
    """Return {"a, b": [a, b]} if the labels are all combinations of two swept keys; else {}.

    A learning rule comes first, since it has a colour of its own.
    """
    pairs = {each.curve.label: each.curve.label.split(", ") for each in series}
    if any(len(pair) != 2 for pair in pairs.values()):
        return {}
    counts = [len({pair[i] for pair in pairs.values()}) for i in (0, 1)]
    if min(counts) < 2 or counts[0] * counts[1] != len(pairs):
        return {}
    swap = all(second.lower() in RULES for _, second in pairs.values())
    return {label: pair[::-1] if swap else pair for label, pair in pairs.items()}


def _ramps(panels: Sequence[Names]) -> dict[Hashable, tuple[int, str]]:
    """Return (rank, colour) for labels such as "eta = 0.5", if a panel has 3 values of the key."""
    families: dict[str, dict[Hashable, float]] = {}
    for name in itertools.chain(*panels):
        if isinstance(name, str) and (found := VALUE.fullmatch(name.replace("$", ""))):
            key, digits, power = found.groups()
            value = float(digits or 1) * 10.0 ** int(power or 0)
            families.setdefault(key, {})[name] = value if digits or power else math.inf
    swept = [own for own in families.values() if any(len(own.keys() & p) > 2 for p in panels)]
    ordered = [sorted(each, key=each.__getitem__) for each in swept]
    return {
        name: (
            rank,
            to_hex(matplotlib.colormaps[ramp](low + (high - low) * rank / (len(each) - 1))),
        )
        for each, (ramp, low, high) in zip(ordered, itertools.cycle(RAMPS))
        for rank, name in enumerate(each)
    }


class _Meanings:
    """What colours and dashes stand for in a figure, given each panel's series without guides."""

    def __init__(self, panels: Mapping[str, Sequence[Series]]) -> None:
        self._panels, self._explicit = panels, dict[str, dict[str, Any]]()
        for curve in (each.curve for each in itertools.chain(*panels.values()) if each.curve.label):
            self._explicit[curve.label] = _explicit_style(curve) | self._explicit.get(
                curve.label, {}
            )
        self._labels = [name for own in panels.values() for name in {s.curve.label for s in own}]
        self.quantities = {
            k: [*dict.fromkeys(s.quantity for s in own)] for k, own in panels.items()
        }
        several = [names for names in self.quantities.values() if len(names) > 1]
        self.factors = {k: {} if several else _factors(own) for k, own in panels.items()}
        second_keys = [[pair[1] for pair in pairs.values()] for pairs in self.factors.values()]
        self.shapes = _indices(several or second_keys, {})
        """The index of the dashes and marker of each quantity, or of each second swept value."""

    def explicit(self, each: Series) -> dict[str, Any]:
        """Return what the file sets for this curve, or for another with the same label."""
        return self._explicit.get(each.curve.label, {}) | _explicit_style(each.curve)

    def coloured_by(self, letter: str, each: Series) -> Hashable:
        label = each.curve.label
        repeated = label and self._labels.count(label) > 1
        alone = len({s.number for s in self._panels[letter]}) == 1 and not repeated
        several = len(self.quantities[letter]) > 1 or (not label and each.quantity in self.shapes)
        if alone and several and "color" not in self.explicit(each):
            return "quantity", each.quantity
        return self.factors[letter].get(label, [label])[0] or each.number

    def shape(self, letter: str, each: Series) -> int | None:
        pair = self.factors[letter].get(each.curve.label)
        return self.shapes.get(pair[1] if pair else each.quantity)

    def colours(self, palette: Sequence[str]) -> tuple[dict[Hashable, int], dict[Hashable, str]]:
        """Return each name's index in the palette, and the colours that ramps put in its place."""
        pairs = [[(self.coloured_by(k, s), s) for s in own] for k, own in self._panels.items()]
        names = list(dict.fromkeys(name for own in pairs for name, _ in own))
        fixed, ramps = dict[Hashable, int](), dict[Hashable, tuple[int, str]]()
        if _is_colourful():
            fixed = {n: RULES.index(str(n).lower()) for n in names if str(n).lower() in RULES}
            ramps = _ramps([[name for name, _ in own] for own in pairs])
        for name, each in () if has_own_shapes() else itertools.chain(*pairs):
            if (colour := self.explicit(each).get("color")) in palette:
                fixed = {n: i for n, i in fixed.items() if palette[i] != colour}
                fixed[name] = palette.index(colour)
        # While the palette lasts, no colour has two meanings in the figure.
        groups = [[name for name, _ in own if name not in ramps] for own in pairs]
        whole = [name for name in names if name not in ramps]
        indices = _indices([whole] if len(whole) <= len(palette) else groups, fixed)
        ranks = {name: rank for name, (rank, _) in ramps.items()}
        return indices | ranks, {name: colour for name, (_, colour) in ramps.items()}


def _has_bare_lines(series: Sequence[Series]) -> bool:
    """Tell whether two curves have no markers, so that in greyscale only dashes set them apart."""
    marked = {s.curve.label or s.number for s in series if s.use.source != "theory"}
    return len({s.curve.label or s.number for s in series} - marked) > 1


def assign(panels: Mapping[str, Sequence[Series]]) -> None:
    """Fill in each series' ``style``, so that a colour or a dash means one thing in the figure.

    Colour distinguishes curves. Dashes and markers distinguish quantities, or else the values of
    the second of two swept keys. If neither needs them, they follow the colour.
    """
    main = {k: [s for s in series if s.use.source != "guide"] for k, series in panels.items()}
    meanings, cycle = _Meanings(main), _cycle()
    colours, ramps = meanings.colours([to_hex(entry["color"]) for entry in cycle])
    needs_dashes = any(map(_has_bare_lines, main.values())) or not _is_colourful()
    dashes_follow_colour = needs_dashes and not meanings.shapes
    guides = {k: [s for s in series if s.use.source == "guide"] for k, series in panels.items()}
    guide_dashes = _indices([[s.use.label for s in each] for each in guides.values()], {})
    for letter in panels:
        for each in main[letter]:
            name, shape = meanings.coloured_by(letter, each), meanings.shape(letter, each)
            colour = place = colours[name]
            if shape is not None and has_own_shapes() and name != ("quantity", each.quantity):
                place = colour * len(meanings.shapes) + shape
            each.style.update(
                _style(cycle[place % len(cycle)], colour, colour if shape is None else shape)
            )
            lone = not each.curve.label and len({s.number for s in main[letter]}) == 1
            dashed = dashes_follow_colour and not (lone or name in ramps)
            if shape is None and not (dashed or has_own_shapes()):
                each.style["linestyle"] = "solid"
            each.style.update({"color": ramps[name]} if name in ramps else {})
            # A curve's own marker goes to its first quantity, so that the others still differ.
            later, own = each.quantity != meanings.quantities[letter][0], meanings.explicit(each)
            each.style.update({k: v for k, v in own.items() if not (later and k == "marker")})
        for each in guides[letter]:
            beside = [s for s in main[letter] if s.number == each.number]
            beside = [s for s in beside if s.quantity == each.quantity] or beside
            each.style["color"] = beside[0].style["color"] if beside else "0.25"
            each.style["linestyle"] = GUIDE_DASHES[guide_dashes[each.use.label] % len(GUIDE_DASHES)]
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
