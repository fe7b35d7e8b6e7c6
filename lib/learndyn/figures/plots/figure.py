"""Drawing a whole figure: its size, its panels, their labels and their legends."""

import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from learndyn.exceptions import InputError
from learndyn.figures.layout import COLUMN_WIDTHS, CurveRun, Layout, Page, Panel
from learndyn.figures.plots import axes as axis_tools
from learndyn.figures.plots import insets, legend, markers, marks, styles
from learndyn.figures.plots.guides import label_in_place
from learndyn.figures.plots.panels import matrix, module_of
from learndyn.figures.plots.series import LegendEntry, Runs, Series, estimate
from learndyn.figures.plots.text import literal, wrap
from learndyn.figures.symbols import OF_MINIMUM
from learndyn.notices import DIVERGED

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
    is_loss = each.quantity.partition("[")[0] in ("E_g", "E_p", "E_tr", "E_task", "E_cluster")
    is_loss &= each.use.source in ("theory", "simulation") and not panel.options.get("difference")
    highest = each.value + (0 if each.error is None else each.error)
    return is_loss and bool((highest < -1e-9).any())


def _check_quantities(letter: str, panel: Panel, runs: Runs) -> None:
    """Raise `InputError` if the panel needs a quantity that the user's code does not give."""
    results = [(use, runs[use.run]) for curve in panel.curves for use in curve.uses]
    show = ["E_g"] if panel.options.get("at_minimum") else panel.shown

    def has(use: CurveRun, run: xr.Dataset, name: str) -> bool:
        needed = panel.derived[name][1] if name in panel.derived else [name]
        given = {*use.constants, "t", DIVERGED}
        return all(each in given or estimate(run, each) is not None for each in needed)

    needed = {each for name in show for each in panel.derived.get(name, (name, [name]))[1]}
    finished = [
        run for _, run in results if "E_g" in run and run.attrs.get("method") != "experiment"
    ]
    if "E_class" in needed and finished and not any("E_class" in run for _, run in results):
        raise InputError(f"panel {letter}: show: E_class needs labels that are all +1 or -1")
    for use, run in (each for each in results if each[1].attrs.get("method") == "experiment"):
        lacking = [name for name in show if not any(has(*each, name) for each in results)]
        key, lacking = "show", lacking if any(has(use, run, name) for name in show) else show
        x = str(panel.options.get("abscissa"))
        if panel.options.get("parametric") and x not in OF_MINIMUM and not has(use, run, x):
            key, lacking = "against", [x]
        if lacking:
            cause = f"but the experiment gives {', '.join(map(str, run.data_vars))}"
            raise InputError(f"panel {letter}: {key}: asks for {', '.join(lacking)}, {cause}")


def _tabulate(letter: str, panel: Panel, runs: Runs) -> list[Series]:
    _check_quantities(letter, panel, runs)
    series: list[Series] = module_of(panel).tabulate(panel, panel.options, runs)
    for each in series:
        if any(fraction.any() for fraction, _ in each.gaps.values()):
            continue
        if (each.use.source != "guide" or not each.use.run) and not np.isfinite(each.value).any():
            what = "a guide" if each.use.source == "guide" else each.quantity
            curve = f" of '{each.curve.name}'" if each.curve.name else ""
            warnings.warn(f"panel {letter}: {what}{curve} is nowhere finite", stacklevel=2)
        elif _has_negative_loss(panel, each):
            cause = "is negative in places, which a log scale leaves out"
            warnings.warn(f"panel {letter}: {each.quantity} {cause}", stacklevel=2)
    return series


def _subplots(layout: Layout) -> tuple[Figure, list[Axes], int]:
    """Return an empty figure, the axes of its panels except insets, and their number in a row."""
    count, page = sum(panel.inset_of is None for panel in layout.panels), layout.page
    columns = min(page.columns or (2 if count in (2, 4) else 3), count)
    rows = math.ceil(count / columns)
    width = page.width or COLUMN_WIDTHS["single" if columns == 1 else "double"]
    height = page.height or rows * max(0.74 * width / columns, 52)
    figure = Figure(figsize=(width / INCH, height / INCH), layout="constrained")
    FigureCanvasAgg(figure)
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)], columns


def _assign_styles(layout: Layout, numbers: Mapping[str, list[Series]]) -> None:
    panels = layout.by_letter
    with_lines = {
        letter: [s for s in numbers[letter] if _is_styled(panel, s)]
        for letter, panel in panels.items()
        if panel.plot not in ("map", "matrix", "own")
    }
    styles.assign(with_lines)
    matrix.share_scale([s for k in panels if panels[k].plot == "matrix" for s in numbers[k]])


def _is_styled(panel: Panel, each: Series) -> bool:
    """Tell whether a series is a curve's own, unlike a flow's field or a histogram's bins."""
    return panel.plot not in ("flow", "histogram") or each.quantity in panel.shown


def _dashes(handle: Artist) -> str:
    dashes = str(handle.get_linestyle()) if isinstance(handle, Line2D) else "None"
    return "-" if dashes == "None" else dashes


def _legend_places(layout: Layout, entries: Sequence[list[LegendEntry]]) -> list[bool | str]:
    """Return where each panel's legend goes. Unless the file says otherwise, none is repeated."""
    places = [_legend_of(panel, layout.page) for panel in layout.panels[: len(entries)]]
    texts = [{(text, _dashes(handle)) for handle, text in own} for own in entries]
    free = [i for i, place in enumerate(places) if place is True and texts[i]]
    for i in free:
        if len(free) > 1 and all(texts[k] == texts[i] for k in free):
            places[i] = "shared"
        elif any(texts[i] <= texts[k] and places[k] for k in range(i)):
            places[i] = False
    return places


def draw(layout: Layout, runs: Runs) -> tuple[Figure, dict[str, list[Series]]]:
    """Return the matplotlib figure, and the plotted series of each panel by the panel's letter."""
    (figure, all_axes, columns), page, panels = _subplots(layout), layout.page, layout.by_letter
    width, height = figure.get_size_inches() * INCH
    cell = width / columns, height / math.ceil(len(all_axes) / columns)
    numbers = {letter: _tabulate(letter, panel, runs) for letter, panel in panels.items()}
    _assign_styles(layout, numbers)
    entries = []
    for axes, (letter, panel) in zip(all_axes, panels.items(), strict=False):
        prefix = f"({letter})  " * (len(all_axes) > 1)
        entries.append(_draw_panel(axes, panel, numbers[letter], prefix))
    axis_tools.hide_repeated_labels(all_axes, layout.panels, columns)
    for axes in all_axes:
        _wrap_labels(axes, cell)
    main = layout.panels[: len(all_axes)]
    free = dict(axis_tools.share(all_axes, main, columns, page.share)) if page.share else {}
    has_guides = any(handle.get_gid() == "guide" for own in entries for handle, _ in own)
    if has_guides or len(main) < len(panels):
        figure.draw_without_rendering()  # to learn the size of each panel
    for letter, panel in panels.items():
        if (i := panel.inset_of) is not None:
            inset = insets.add(all_axes[i], panel.place, letter)
            inner = _draw_panel(inset, panel, numbers[letter], "")
            insets.shrink_text(inset)
            known = {text for _, text in entries[i]}
            entries[i] += [e for e in label_in_place(inset, inner) if e[1] not in known]
            marks.check_marks(inset, panel.frame.marks, letter)
    entries = list(map(label_in_place, all_axes, entries))
    own, shared = [], []
    for axes, panel, listed, place in zip(
        all_axes, main, entries, _legend_places(layout, entries), strict=True
    ):
        room = (width if place == "shared" else cell[0]) - MARGIN - legend.HANDLE
        listed = [(key, wrap(text, legend.font(), room, figure.dpi)) for key, text in listed]
        if place == "shared":
            shared += listed
        elif listed and place:
            fixed = panel.frame.ylim[1] is not None or panel.plot == "flow" or axes.child_axes
            own.append(legend.PanelLegend(axes, listed, place, free.get(axes, not fixed)))
    legend.place_all(figure, own, shared, may_grow=page.height is None)
    figure.set_layout_engine(None)  # every format gets the same geometry
    for axes, (letter, panel) in zip(all_axes, panels.items(), strict=False):
        markers.unclip(axes)
        marks.check_marks(axes, panel.frame.marks, letter)
        _check_fit(figure, axes, letter, cell)
    return figure, numbers


def _draw_panel(axes: Axes, panel: Panel, series: list[Series], prefix: str) -> list[LegendEntry]:
    frame = panel.frame
    axes.set(xscale=frame.xscale, yscale=frame.yscale)
    axis_tools.plain_log_ticks(axes)
    entries = module_of(panel).draw(axes, panel, panel.options, series)
    marks.draw_marks(axes, frame.marks, on_colour=panel.plot in ("map", "matrix"))
    axis_tools.set_limits(axes, frame)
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
