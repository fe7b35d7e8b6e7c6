"""Drawing a whole figure: its size, its panels, their labels and their legends."""

import math
import string
import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from learndyn.exceptions import InputError
from learndyn.figures.layout import COLUMN_WIDTHS, Layout, Page, Panel
from learndyn.figures.plots import axes as axis_tools
from learndyn.figures.plots import legend, styles
from learndyn.figures.plots.lines import LegendEntry
from learndyn.figures.plots.panels import matrix, module_of
from learndyn.figures.plots.series import Runs, Series
from learndyn.figures.plots.text import literal, wrap

INCH = 25.4
LINE_HEIGHT = 0.45
"""The height of a line of text in millimetres, per point of font size."""
MARGIN = 14
"""The millimetres of a panel's width or height that its ticks and labels take."""
MIN_AXES_FRACTION = 0.4
"""Warn if the plot area takes less than this fraction of its panel's width or height."""


def _legend_of(panel: Panel, page: Page) -> bool | str:
    return page.legend if panel.frame.legend is True else panel.frame.legend


def _has_negative_loss(panel: Panel, each: Series) -> bool:
    """Tell whether a loss on a log scale is below 0, by more than its numerical error."""
    if panel.plot not in ("curves", "scan") or panel.frame.yscale != "log":
        return False
    is_loss = each.quantity.partition("[")[0] in ("E_g", "E_p", "E_tr", "E_task")
    is_loss &= each.use.source in ("theory", "simulation") and not panel.options.get("difference")
    highest = each.value + (0 if each.error is None else each.error)
    return is_loss and bool((highest < -1e-9).any())


def _check_experiments(letter: str, panel: Panel, series: list[Series], runs: Runs) -> None:
    """Raise `InputError` if `show` names a quantity that a user-written simulator omits."""
    show: Any = panel.options.get("show")
    for number, curve in enumerate(panel.curves):
        for run in (runs[use.run] for use in curve.uses):
            if run.attrs.get("method") == "experiment":
                drawn = [s for s in series if (s.number, s.use.source) == (number, "simulation")]
                lacking = [name for name in show if all(s.quantity != name for s in series)]
                if lacking or not drawn:
                    asked, gives = ", ".join(lacking or show), ", ".join(map(str, run.data_vars))
                    cause = f"asks for {asked}, but the experiment gives {gives}"
                    raise InputError(f"panel {letter}: show: {cause}")


def _tabulate(letter: str, panel: Panel, runs: Runs) -> list[Series]:
    series = module_of(panel).tabulate(panel, panel.options, runs)
    _check_experiments(letter, panel, series, runs)
    for each in series:
        if (each.use.source != "guide" or not each.use.run) and not np.isfinite(each.value).any():
            what = "a guide" if each.use.source == "guide" else each.quantity
            curve = f" of '{each.curve.name}'" if each.curve.name else ""
            warnings.warn(f"panel {letter}: {what}{curve} is nowhere finite", stacklevel=2)
        elif _has_negative_loss(panel, each):
            cause = "is negative in places, which a log scale leaves out"
            warnings.warn(f"panel {letter}: {each.quantity} {cause}", stacklevel=2)
    return series


def draw(layout: Layout, runs: Runs) -> tuple[Figure, dict[str, list[Series]]]:
    """Return the matplotlib figure, and the plotted series of each panel by the panel's letter."""
    count, page = len(layout.panels), layout.page
    columns = min(page.columns or (2 if count in (2, 4) else 3), count)
    rows = math.ceil(count / columns)
    width = page.width or COLUMN_WIDTHS["single" if columns == 1 else "double"]
    height = page.height or rows * max(0.74 * width / columns, 52)
    figure = Figure(figsize=(width / INCH, height / INCH), layout="constrained")
    FigureCanvasAgg(figure)
    cell = width / columns, height / rows

    panels = dict(zip(string.ascii_lowercase, layout.panels, strict=False))
    numbers = {letter: _tabulate(letter, panel, runs) for letter, panel in panels.items()}
    with_lines = {k: numbers[k] for k in panels if panels[k].plot in ("curves", "scan", "fields")}
    styles.assign(with_lines, [k for k in with_lines if _legend_of(panels[k], page) == "shared"])
    matrix.share_scale([s for k in panels if panels[k].plot == "matrix" for s in numbers[k]])
    all_axes = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    own, shared = [], []
    for i, (axes, (letter, panel)) in enumerate(zip(all_axes, panels.items(), strict=True)):
        entries = _draw_panel(axes, panel, numbers[letter], f"({letter})  " * (count > 1))
        _wrap_labels(axes, cell)
        if "t" in panel.options and i + 1 < count and panel.curves == layout.panels[i + 1].curves:
            entries = []  # the axes of one panel of fields share the legend of the last
        place = _legend_of(panel, page)
        room = (width if place == "shared" else cell[0]) - MARGIN - legend.HANDLE
        entries = [(key, wrap(text, legend.font(), room, figure.dpi)) for key, text in entries]
        if place == "shared":
            shared += entries
        elif entries and place:
            own.append(legend.PanelLegend(axes, entries, place, panel.frame.ylim[1] is None))
    if page.share:
        free = axis_tools.share(all_axes, layout.panels, columns, page.share)
        own = [each._replace(may_grow=free.get(each.axes, each.may_grow)) for each in own]
    legend.place_all(figure, own, shared, may_grow=page.height is None)
    figure.set_layout_engine(None)  # every format gets the same geometry
    for axes, (letter, panel) in zip(all_axes, panels.items(), strict=True):
        axis_tools.check_marks(axes, panel.frame.marks, letter)
        _check_fit(figure, axes, letter, cell)
    return figure, numbers


def _draw_panel(axes: Axes, panel: Panel, series: list[Series], prefix: str) -> list[LegendEntry]:
    frame = panel.frame
    axes.set(xscale=frame.xscale, yscale=frame.yscale)
    axis_tools.plain_log_ticks(axes)
    entries = module_of(panel).draw(axes, panel, panel.options, series)
    axis_tools.draw_marks(axes, frame.marks, on_colour=panel.plot in ("map", "matrix"))
    for bounds, set_limits in (frame.xlim, axes.set_xlim), (frame.ylim, axes.set_ylim):
        if bounds != (None, None):
            set_limits(*bounds)
    for text, set_label in (frame.xlabel, axes.set_xlabel), (frame.ylabel, axes.set_ylabel):
        if text is not None:
            set_label(literal(text))
    axis_tools.move_power_to_label(axes)
    title = ", ".join(filter(None, [literal(frame.title), axes.get_title("left")]))
    axes.set_title(prefix + title, loc="left")
    return [(handle, literal(label)) for handle, label in entries if label]


def _labels(axes: Axes) -> list[Text]:
    return [axes._left_title, axes.xaxis.label, axes.yaxis.label]  # type: ignore[attr-defined]


def _wrap_labels(axes: Axes, cell: tuple[float, float]) -> None:
    """Wrap the title and the labels. Repeat, since wrapping one leaves less room for the others."""
    labels = _labels(axes)
    whole = [each.get_text() for each in labels]
    for _ in range(3):
        extra_lines = (e.get_text().count("\n") * float(e.get_fontsize()) for e in labels)
        title, x, y = (points * LINE_HEIGHT for points in extra_lines)
        across, up = cell[0] - MARGIN - y, cell[1] - MARGIN - title - x
        for label, text, room in zip(labels, whole, (across, across, up), strict=True):
            label.set_text(wrap(text, label.get_fontproperties(), room, axes.figure.dpi))


def _check_fit(figure: Figure, axes: Axes, letter: str, cell: tuple[float, float]) -> None:
    """Warn of text that could not be wrapped to fit."""
    page, frame = figure.bbox.padded(1), axes.get_window_extent()
    legends = filter(None, (axes.get_legend(), *figure.legends))
    texts = _labels(axes) + [text for each in legends for text in each.get_texts()]
    advice = "Shorten the text, or raise the figure's width or height"
    for text in (each for each in texts if each.get_visible() and each.get_text()):
        if page.count_contains(text.get_window_extent().corners()) < 4:
            warnings.warn(f"'{text.get_text()[:40]}' runs off the page. {advice}", stacklevel=2)
    if min(frame.width / cell[0], frame.height / cell[1]) * INCH / figure.dpi < MIN_AXES_FRACTION:
        cause = "its text leaves the axes little room"
        warnings.warn(f"panel {letter}: {cause}. {advice}", stacklevel=2)
