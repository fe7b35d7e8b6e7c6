"""A figure file, and its resolution into a layout and the requests for its runs."""

import contextlib
import importlib
import itertools
import pkgutil
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator

from learndyn.catalogue.lookup import NETWORKS, network
from learndyn.exceptions import Conflict, InputError, Key
from learndyn.figurefile import labels
from learndyn.figurefile import panels as kinds
from learndyn.figurefile.panelspec import CurveSpec, PanelSpec, path_of
from learndyn.figurefile.requester import CurveRequest, Requester
from learndyn.figurefile.sections import Layer, Sections
from learndyn.figurefile.sizes import Sizes
from learndyn.figurefile.yamlfile import YamlFile
from learndyn.models.base import OneOrMore, choose
from learndyn.plots.layout import Curve, CurveRun, Frame, Layout, Page, Panel
from learndyn.requests.limits import Limits
from learndyn.requests.request import Request

PANELS: dict[str, type[PanelSpec]] = {
    module.name: importlib.import_module(f"{kinds.__name__}.{module.name}").PANEL
    for module in pkgutil.iter_modules(kinds.__path__)
}

OWN = "own"
"""The kind of a panel whose ``plot`` is the user's function."""
DRAFT = {"runs": 3, "N": 500}
"""The most that a draft simulates. A size that sets curves apart stays, as labels name it."""
MAX_AXES = 26
"""One for each letter."""


def _panel(values: Any) -> PanelSpec:
    named = [kind for kind in PANELS if kind != OWN]
    if not isinstance(values, Mapping) or "plot" not in values:
        raise InputError(f"needs the key 'plot', with one of: {', '.join(named)}")
    if isinstance(values["plot"], Mapping):
        return PANELS[OWN].parse(values)
    try:
        kind = choose("kind of panel", values["plot"], named)
    except InputError as error:
        raise error.under("plot") from None
    return PANELS[kind].parse({**values, "plot": kind})


class FigureFile(Layer, Page):
    """A file in config/figures/."""

    network: Annotated[str, BeforeValidator(lambda v: choose("network", v, NETWORKS))] = (
        "perceptron"
    )
    """The kind of model."""
    panels: Annotated[tuple[Annotated[PanelSpec, PlainValidator(_panel)], ...], OneOrMore]
    """The panels, row by row."""


def resolve(
    path: Path,
    limits: Limits,
    key_of: Callable[[Request], str],
    override: Mapping[str, Any] | None = None,
    draft: bool = False,
) -> Layout:
    """Read and check a figure file. ``key_of`` is told each request, and gives its cache key.

    ``override`` acts like an edit of the file's own sections, so a panel's overrides still win.
    """

    def read(data: Any, skimming: bool) -> Layout:
        figure = FigureFile.parse(data)
        _check_network(figure)
        top = Requester(figure.network, limits, Sections(), skimming=skimming).under(figure, ())
        if override:
            top = top.under(Layer.parse(override), ("--config",))
        return _layout(figure, top, (lambda request: "") if skimming else key_of, draft)

    return YamlFile(path, limits).read(read)


def _check_network(figure: FigureFile) -> None:
    """Name the network that a model's keys belong to, if the file names none."""
    layers = [figure, *(each for panel in figure.panels for each in (panel, *panel.curves))]
    keys = {key.partition(".")[0] for layer in layers for key in layer.model or ()}
    keys -= network(figure.network).model.model_fields.keys()
    for other in NETWORKS if keys and "network" not in figure.model_fields_set else ():
        if theirs := sorted(keys & network(other).model.model_fields.keys()):
            cause = f"the model has {', '.join(theirs)}, which a {figure.network} has not"
            raise Conflict(f"is required: {cause}. Add network: {other}", "network")


def _layout(
    figure: FigureFile, top: Requester, key_of: Callable[[Request], str], draft: bool
) -> Layout:
    sizes, panels, warnings = Sizes(top.limits), list[Panel](), list[str]()
    sizes.foresee(figure.panels, top)
    for i, spec in enumerate(figure.panels):
        where, curves, requests = ("panels", i), [], []
        for curve, requested in _curves(spec, top.under(spec, where), draft):
            sizes.add(
                "curves", max(sum(request.at is not None for request in requested) - 1, 0), where
            )
            uses = [
                CurveRun(run=key_of(each), source=each.source, label=each.label, at=each.at)
                for each in requested
            ]
            curves.append(Curve(**curve, uses=uses))
            requests.append(requested)
            warnings += [warning for request in requested for warning in request.warnings]
        frame = Frame(**{name: getattr(spec, name) for name in Frame.model_fields})
        for view in spec.views(requests, where):
            sizes.add_view(view, requests, where)
            plot = spec.plot if isinstance(spec.plot, str) else OWN
            panels.append(Panel(plot=plot, frame=frame, options=view, curves=curves))
            if len(panels) > MAX_AXES:
                raise InputError(f"a figure holds {MAX_AXES} panels at most: split it", *where)
    page = Page(**{name: getattr(figure, name) for name in Page.model_fields})
    return Layout(page=page, panels=panels, warnings=list(dict.fromkeys(warnings)))


def _curves(
    panel: PanelSpec, shared: Requester, draft: bool
) -> Iterator[tuple[dict[str, Any], list[CurveRequest]]]:
    """Yield the names and requests of each curve at each point of the sweep."""
    named = {path for curve in panel.curves for path, _, _ in curve.changes()}
    named |= {path_of(key) for curve in panel.curves for key in curve.sweep}
    for i, curve in enumerate(panel.curves):
        where = (*shared.where, "curves", i) if "curves" in panel.model_fields_set else shared.where
        entry = shared.under(curve, where)
        own = [(path, value) for path, value, _ in curve.changes() if value is not ...]
        axes = _sweep(panel, curve, shared.where, where)
        for point in itertools.product(*axes):
            requester = entry
            for path, value, key in point:
                requester = requester.set(path, value, key)
            if draft and requester.simulated:
                requester = _shrunk(requester, kept=named | {path for path, _, _ in point})
            requests = panel.requests(requester, curve)
            if all(request.source == "guide" for request in requests):
                raise InputError("has neither theory nor simulation to draw", *where)
            names = {}
            for field, pretty in ("label", True), ("name", False):
                if curve.label is not None:
                    parts = [curve.label]
                elif len(panel.curves) > 1:
                    telling = [each for each in own if each[0][0] in ("model", "analysis")]
                    telling = telling or [each for each in own if each[0][0] != "guides"]
                    parts = labels.describe(telling, pretty) or [f"curve {i + 1}"]
                else:
                    parts = []
                parts += labels.describe([(path, value) for path, value, _ in point], pretty)
                names[field] = ", ".join(filter(None, parts))
            yield {**names, "line": curve.line}, requests


def _shrunk(requester: Requester, kept: Collection[Any]) -> Requester:
    for key, most in DRAFT.items():
        with contextlib.suppress(
            KeyError, TypeError, ValueError
        ):  # it is checked, and named, later
            followed = (requester.sections["theory"] or {}).get("from_run") or 0
            size = max(most, 1 + float(followed)) if key == "runs" else most
            if ("simulation", key) not in kept and float(
                requester.sections["simulation"][key]
            ) > size:
                requester = requester.set(("simulation", key), size, requester.where)
    return requester


def _sweep(
    panel: PanelSpec, curve: CurveSpec, panel_key: Key, curve_key: Key
) -> list[list[tuple[Any, Any, Key]]]:
    """Return each swept key's values. Keys are sorted, so their order in the file is free."""
    taken = {path for path, _, _ in curve.changes()}
    taken |= {
        path_of(key) for key in getattr(curve, "vary", None) or getattr(panel, "vary", None) or ()
    }
    axes = []
    for key, values in sorted(
        (panel.sweep | curve.sweep).items(), key=lambda each: path_of(each[0])
    ):
        path, where = (
            path_of(key),
            (*(curve_key if key in curve.sweep else panel_key), "sweep", key),
        )
        if len(path) < 2:
            raise InputError(f"name one key of this section, as in {key}.KEY", *where)
        if any(other[: len(path)] == path for other in taken):
            raise InputError(
                "would undo a value that the curve, its vary or its sweep sets", *where
            )
        taken.add(path)
        axes.append([(path, value, (*where, i)) for i, value in enumerate(values)])
    return axes
