"""Placing a legend where it covers no data."""

import functools
import itertools
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection, QuadMesh
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from learndyn.figures.layout import PLACES
from learndyn.figures.plots.series import LegendEntry

HANDLE = 10
"""The width in millimetres of an entry's line or marker, with its padding."""
HEADROOM = (0, 0.1, 0.2, 0.3, 0.45, 0.6)
"""Fractions by which an automatic upper limit may be raised to make room for the legend."""


class PanelLegend(NamedTuple):
    """A panel's legend. ``place`` is True for anywhere clear of data; ``may_grow`` raises ylim."""

    axes: Axes
    entries: list[LegendEntry]
    place: bool | str
    may_grow: bool


def font() -> FontProperties:
    return FontProperties(size=matplotlib.rcParams["legend.fontsize"])


def covers(axes: Axes, box: Bbox) -> bool:
    """Tell whether a box, in pixels, would cover anything that is drawn in the panel."""
    if any((each.get_tightbbox() or each.bbox).overlaps(box) for each in axes.child_axes):
        return True
    if any(text.get_window_extent().overlaps(box) for text in axes.texts):
        return True
    for line in axes.lines:
        path = line.get_transform().transform_path(line.get_path())
        if line.get_linestyle() == "None":
            shown = line.get_markevery()
            if box.count_contains(
                np.asarray(path.vertices)[shown if isinstance(shown, list) else ...]
            ):
                return True
        elif line.get_gid() != "background" and path.intersects_bbox(box, filled=False):
            return True
    shapes = [
        p.get_transform().transform_path(p.get_path())
        for p in axes.patches
        if p.get_gid() != "background"
    ]
    bars: list[Path] = []
    for each in axes.collections:
        paths = [each.get_transform().transform_path(path) for path in each.get_paths()]
        (shapes if isinstance(each, PolyCollection) else bars).extend(paths)
    return any(
        np.isfinite(path.vertices).any() and path.intersects_bbox(box, filled=filled)
        for paths, filled in ((shapes, True), (bars, False))
        for path in paths
    )


def _legend(axes: Axes, entries: Sequence[LegendEntry], **options: object) -> Legend:
    return axes.legend(*zip(*entries, strict=True), **options)


def _place_inside(axes: Axes, entries: Sequence[LegendEntry], may_grow: bool) -> bool:
    """Put the legend in the first clear place; return False, with no legend, if there is none."""
    if axes.images or any(isinstance(each, QuadMesh) for each in axes.collections):
        return False
    bottom, top = axes.get_ylim()
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(np.array([bottom, top]))
    frame, margin = axes.get_window_extent(), 3 * axes.figure.dpi / 72

    @functools.cache
    def box_at(columns: int, place: str) -> Bbox | None:
        """Return the box of such a legend, with a margin, or None if it is too large."""
        legend = _legend(axes, entries, loc=place, ncols=columns)
        box = legend.get_window_extent()
        legend.remove()
        fits = box.width < 0.97 * frame.width and box.height < 0.97 * frame.height
        return box.padded(margin) if fits else None

    for headroom in HEADROOM if may_grow else HEADROOM[:1]:
        raised = scale.inverted().transform(np.array([high + headroom * (high - low)]))
        axes.set_ylim(bottom, raised[0])
        for columns, place in itertools.product((1, 2)[: len(entries)], PLACES):
            if (box := box_at(columns, place)) is not None and not covers(axes, box):
                _legend(axes, entries, loc=place, ncols=columns).set_in_layout(False)
                return True
    axes.set_ylim(bottom, top)
    return False


def _place_below(axes: Axes, entries: Sequence[LegendEntry]) -> float:
    """Put the legend under the axes, in as many columns as fit; return its height in inches."""
    frame = axes.get_window_extent()
    drop = (frame.y0 - (axes.xaxis.get_tightbbox() or frame).y0) / axes.figure.dpi * 72
    for columns in range(min(len(entries), 6), 0, -1):
        legend = _legend(axes, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=columns)
        legend.borderaxespad = drop / legend.get_texts()[0].get_fontproperties().get_size() + 0.3
        if legend.get_window_extent().width <= frame.width:
            break
    return legend.get_window_extent().height / axes.figure.dpi


def _merged(entries: Sequence[LegendEntry]) -> list[LegendEntry]:
    """Return legend entries without duplicates, merging a line and a marker of equal label."""
    kept: list[LegendEntry] = []
    for handle, label in entries:
        for other in (each for each, text in kept if text == label):
            if not (isinstance(handle, Line2D) and isinstance(other, Line2D)):
                break
            lines = {str(each.get_linestyle()) for each in (handle, other)} - {"None"}
            markers = {str(each.get_marker()) for each in (handle, other)} - {"none", "None"}
            same_colour = to_hex(handle.get_color()) == to_hex(other.get_color())
            if same_colour and len(lines) < 2 and len(markers) < 2:
                marker = (other if str(other.get_marker()) in markers else handle).get_marker()
                if other.get_linestyle() == "None":
                    other.update_from(handle)
                other.set_marker(marker)
                break
        else:
            kept.append((handle, label))
    return kept


def _place_shared(figure: Figure, entries: Sequence[LegendEntry]) -> float:
    """Put one legend under all panels, in as few rows as fit; return its height in inches."""
    handles, labels = zip(*entries, strict=True)
    for rows in range(1, len(entries) + 1):
        columns = -(-len(entries) // rows)
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        if legend.get_window_extent().width <= 0.98 * figure.bbox.width or columns == 1:
            break
        legend.remove()
    return legend.get_window_extent().height / figure.dpi + 0.08


def place_all(
    figure: Figure, own: Sequence[PanelLegend], shared: Sequence[LegendEntry], may_grow: bool
) -> None:
    """Place the shared legend, and each panel's legend inside its axes or else below them.

    A legend below a panel moves the axes, so the legends inside are then placed again. With
    ``may_grow``, the figure is made taller to fit the legends that are below.
    """
    if shared:
        needed = _place_shared(figure, _merged(shared))
        figure.set_figheight(figure.get_figheight() + needed * may_grow)
    fixed = [each for each in own if each.place is not True]
    for each in fixed:
        _legend(each.axes, each.entries, loc=each.place).set_in_layout(False)
    free = [each for each in own if each.place is True]
    tops = {each.axes: each.axes.get_ylim() for each in free}
    linked = any(len(each.axes.get_shared_y_axes().get_siblings(each.axes)) > 1 for each in free)
    below: dict[int, float] = {}
    while True:
        figure.draw_without_rendering()
        without_room = [e for e in free if not _place_inside(e.axes, e.entries, e.may_grow)]
        if linked:  # headroom on a shared axis may have moved data under another legend
            without_room = [e for e in free if not _place_inside(e.axes, e.entries, False)]
        if not without_room:
            break
        for each in free:
            each.axes.set_ylim(tops[each.axes])
        free = [each for each in free if each not in without_room]
        for each in without_room:
            needed, spec = _place_below(each.axes, each.entries), each.axes.get_subplotspec()
            row = spec.rowspan.start if spec else 0
            if may_grow and needed > below.get(row, 0):
                figure.set_figheight(figure.get_figheight() + needed - below.get(row, 0))
                below[row] = needed
    figure.draw_without_rendering()
    for each in fixed:
        if (legend := each.axes.get_legend()) and covers(each.axes, legend.get_window_extent()):
            cause = f"a legend at the {each.place} covers a curve; without a place, it finds one"
            warnings.warn(cause, stacklevel=2)
