"""A whole figure. A kind of panel is a module here, with ``View``, ``tabulate`` and ``draw``."""

import importlib
import math
import string
import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from learndyn.plots.layout import COLUMN_WIDTHS, Layout, Panel
from learndyn.plots.legend import place_below, place_inside
from learndyn.plots.lines import Entry
from learndyn.plots.series import Runs, Series
from learndyn.plots.text import literal

INCH = 25.4


def draw(layout: Layout, runs: Runs) -> tuple[Figure, dict[str, list[Series]]]:
    """Return the figure, and the numbers in each panel by its letter."""
    count, page = len(layout.panels), layout.page
    columns = min(page.columns or (2 if count in (2, 4) else 3), count)
    rows = math.ceil(count / columns)
    width = page.width or COLUMN_WIDTHS["single" if columns == 1 else "double"]
    height = page.height or rows * max(0.74 * width / columns, 52)
    figure = Figure(figsize=(width / INCH, height / INCH), layout="constrained")
    FigureCanvasAgg(figure)

    numbers, legends = {}, []
    for i, (letter, panel) in enumerate(zip(string.ascii_lowercase, layout.panels, strict=False)):
        axes = figure.add_subplot(rows, columns, i + 1)
        numbers[letter], entries = _draw_panel(axes, panel, runs, letter, count > 1)
        if "t" in panel.options and i + 1 < count and panel.curves == layout.panels[i + 1].curves:
            entries = []  # moments of one panel share the legend of the last
        if entries and panel.frame.legend:
            legends.append((axes, entries, panel.frame.ylim[1] is None))
    _place_legends(figure, legends, may_grow=page.height is None)
    figure.set_layout_engine(None)  # every format gets the same geometry
    return figure, numbers


def _draw_panel(
    axes: Axes, panel: Panel, runs: Runs, letter: str, lettered: bool
) -> tuple[list[Series], list[Entry]]:
    kind, frame = importlib.import_module(f"learndyn.plots.{panel.plot}"), panel.frame
    series = kind.tabulate(panel, panel.options, runs)
    axes.set(xscale=frame.xscale, yscale=frame.yscale)
    entries = kind.draw(axes, panel, panel.options, series)
    for bounds, set_limits in (frame.xlim, axes.set_xlim), (frame.ylim, axes.set_ylim):
        if bounds != (None, None):
            set_limits(*bounds)
    for text, set_label in (frame.xlabel, axes.set_xlabel), (frame.ylabel, axes.set_ylabel):
        if text is not None:
            set_label(literal(text))
    title = ", ".join(filter(None, [literal(frame.title), axes.get_title("left")]))
    axes.set_title(f"({letter})  {title}" if lettered else title, loc="left")
    for each in series:
        if each.use.source != "guide" and not np.isfinite(each.value).any():
            curve = f" of '{each.curve.name}'" if each.curve.name else ""
            warnings.warn(f"panel {letter}: {each.quantity}{curve} is nowhere finite", stacklevel=2)
    return series, [(handle, literal(label)) for handle, label in entries if label]


def _place_legends(
    figure: Figure, legends: list[tuple[Axes, list[Entry], bool]], may_grow: bool
) -> None:
    """Place each legend inside if it can be. One that cannot moves the axes, so start again."""
    tops = {axes: axes.get_ylim() for axes, _, _ in legends}
    below: dict[int, float] = {}
    while True:
        figure.draw_without_rendering()
        crowded = [each for each in legends if not place_inside(*each)]
        if not crowded:
            figure.draw_without_rendering()
            return
        legends = [each for each in legends if each not in crowded]
        for axes, _, _ in legends:
            axes.set_ylim(tops[axes])
        for axes, entries, _ in crowded:
            needed, spec = place_below(axes, entries), axes.get_subplotspec()
            row = spec.rowspan.start if spec else 0
            if may_grow and needed > below.get(row, 0):
                figure.set_figheight(figure.get_figheight() + needed - below.get(row, 0))
                below[row] = needed
