"""Placing an inset within its panel."""

import warnings

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from learndyn.figures.layout import PLACES
from learndyn.figures.plots.legend import covers

SIZES = (0.4, 0.34, 0.28)
"""The fractions of the panel's width and height that an inset tries to take, in this order."""
EDGE, LABELS = 7, 24
"""In points: the room at an inset's top and right, and that for its labels at the other sides."""


def _box(axes: Axes, place: str, size: float) -> tuple[float, ...]:
    """Return (left, bottom, width, height), as fractions of the panel, for a named place."""
    frame, corner = axes.get_window_extent(), []
    for pixels, low, high in (frame.width, "left", "right"), (frame.height, "lower", "upper"):
        point = axes.figure.dpi / 72 / pixels
        first, last = (LABELS + EDGE) * point, 1 - size - EDGE * point
        corner.append(first if low in place else last if high in place else (first + last) / 2)
    return *corner, size, size


def _is_clear(axes: Axes, box: tuple[float, ...]) -> bool:
    inset, labels = (
        axes.transAxes.transform_bbox(Bbox.from_bounds(*box)),
        LABELS * axes.figure.dpi / 72,
    )
    return not covers(axes, Bbox.from_extents(inset.x0 - labels, inset.y0 - labels, *inset.max))


def add(axes: Axes, place: str | tuple[float, ...] | None, letter: str) -> Axes:
    """Return new axes inside these. Without a ``place``, take the first that covers nothing."""
    if isinstance(place, tuple):
        boxes = [place]
    else:
        boxes = [
            _box(axes, each, size) for size in SIZES for each in ([place] if place else PLACES)
        ]
    box = next((each for each in boxes if _is_clear(axes, each)), None)
    if box is None:
        advice = "Give it a place, or make room with the panel's xlim or ylim"
        warnings.warn(f"panel {letter} covers a part of its panel. {advice}", stacklevel=2)
    left, bottom, width, height = box or boxes[0]
    return axes.inset_axes((left, bottom, width, height), in_layout=False)


def shrink_text(inset: Axes) -> None:
    inset.tick_params(labelsize="x-small", pad=2)
    inset.set_title(inset.get_title("left"), loc="left", size="small")
    for axis in inset.xaxis, inset.yaxis:
        axis.label.set_fontsize("small")
        axis.labelpad = 0.5
