"""Placing a legend where it covers no data."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox

from learndyn.plots.lines import Entry

PLACES = (
    "upper right",
    "lower right",
    "upper left",
    "lower left",
    "center right",
    "center left",
    "upper center",
    "lower center",
    "center",
)
HEADROOM = (0, 0.1, 0.2, 0.3, 0.45, 0.6)
"""Fractions by which a free upper limit may rise to make room."""


def _covers(axes: Axes, box: Bbox) -> bool:
    for line in axes.lines:
        path = line.get_transform().transform_path(line.get_path())
        if line.get_linestyle() == "None":
            if box.count_contains(path.vertices):
                return True
        elif line.get_gid() != "background" and path.intersects_bbox(box, filled=False):
            return True
    shapes = [p.get_transform().transform_path(p.get_path()) for p in axes.patches]
    bars = [c.get_transform().transform_path(p) for c in axes.collections for p in c.get_paths()]
    return any(
        np.isfinite(path.vertices).any() and path.intersects_bbox(box, filled=filled)
        for paths, filled in ((shapes, True), (bars, False))
        for path in paths
    )


def _legend(axes: Axes, entries: Sequence[Entry], **options: object) -> Legend:
    return axes.legend(*zip(*entries, strict=True), **options)


def place_inside(axes: Axes, entries: Sequence[Entry], may_grow: bool) -> bool:
    """Put the legend in the first clear place; return False, with no legend, if there is none."""
    if axes.images or any(isinstance(each, QuadMesh) for each in axes.collections):
        return False
    bottom, top = axes.get_ylim()
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(np.array([bottom, top]))
    frame, margin = axes.get_window_extent(), 3 * axes.figure.dpi / 72
    legends = {}
    for columns, place in itertools.product((1, 2)[: len(entries)], PLACES):
        legend = _legend(axes, entries, loc=place, ncols=columns)
        box = legend.get_window_extent()
        if box.width < 0.97 * frame.width and box.height < 0.97 * frame.height:
            legends[columns, place] = box.padded(margin)
        legend.remove()
    for headroom in HEADROOM if may_grow else HEADROOM[:1]:
        axes.set_ylim(
            bottom, scale.inverted().transform(np.array([high + headroom * (high - low)]))[0]
        )
        for (columns, place), box in legends.items():
            if not _covers(axes, box):
                _legend(axes, entries, loc=place, ncols=columns).set_in_layout(False)
                return True
    axes.set_ylim(bottom, top)
    return False


def place_below(axes: Axes, entries: Sequence[Entry]) -> float:
    """Put the legend under the axes, in as many columns as fit; return its height in inches."""
    frame = axes.get_window_extent()
    drop = (frame.y0 - axes.xaxis.label.get_window_extent().y0) / axes.figure.dpi * 72
    for columns in range(min(len(entries), 6), 0, -1):
        legend = _legend(axes, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=columns)
        legend.borderaxespad = drop / legend.get_texts()[0].get_fontproperties().get_size() + 0.3
        if legend.get_window_extent().width <= frame.width:
            break
    return legend.get_window_extent().height / axes.figure.dpi
