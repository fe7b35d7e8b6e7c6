"""Preparing a figure for PostScript, which has no transparency, not even in images."""

import math
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch, Rectangle


def _is_translucent(artist: Any) -> bool:
    colours = artist.get_facecolor(), artist.get_edgecolor()
    return any(0 < alpha < 1 for each in colours for alpha in to_rgba_array(each)[:, 3])


def _on_white(patch: Patch) -> tuple[float, float, float]:
    red, green, blue, alpha = to_rgba_array(patch.get_facecolor())[0]
    return 1 - alpha * (1 - red), 1 - alpha * (1 - green), 1 - alpha * (1 - blue)


def _rasterise(axes: Axes) -> None:
    """Draw the translucent areas of an axes and its twins as one opaque image under the lines."""
    overlaid = [each for each in axes.figure.axes if each.bbox.bounds == axes.bbox.bounds] or [axes]
    bottom = min(overlaid, key=Artist.get_zorder)
    bands = [each for each in (*axes.patches, *axes.collections) if _is_translucent(each)]
    if not bands:
        return
    for band in bands if axes is not bottom else ():
        band.remove()
        bottom.add_artist(band)  # it keeps the transform of its own axes
    colour = _on_white(bottom.patch)
    background = Rectangle((0, 0), 1, 1, transform=bottom.transAxes, facecolor=colour, linewidth=0)
    bottom.add_artist(background).set_zorder(-math.inf)
    highest = max(each.get_zorder() for each in bands) + 0.01
    bottom.set_rasterization_zorder(max(highest, bottom.get_rasterization_zorder() or highest))


def flatten(figure: Figure) -> None:
    """Make a figure's translucent parts opaque in place, without hiding what lies below them."""
    for axes in figure.findobj(Axes):
        _rasterise(axes)
    for legend in figure.findobj(Legend):
        for patch in filter(_is_translucent, legend.findobj(Patch)):
            if patch is not legend.get_frame():
                patch.set(facecolor=_on_white(patch), alpha=None)
    for text in (each for each in figure.texts if each.get_alpha()):  # the mark of a draft
        text.set(alpha=None, color="0.8", zorder=-1)
