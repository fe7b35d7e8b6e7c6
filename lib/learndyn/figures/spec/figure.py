"""A figure file, and its resolution into a layout and the requests for its runs."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator

from learndyn.exceptions import Conflict, InputError
from learndyn.figures.layout import Curve, CurveRun, Frame, Layout, Page, Panel
from learndyn.figures.spec import numbers, resolve_formulas
from learndyn.figures.spec import panels as kinds
from learndyn.figures.spec.curves import expand
from learndyn.figures.spec.numbers import NumberSpec
from learndyn.figures.spec.panel import PanelSpec
from learndyn.figures.spec.quantities import Requests
from learndyn.figures.spec.requests import CurveRequest, Requester
from learndyn.figures.spec.sections import Layer, Sections
from learndyn.figures.spec.settings import sentence
from learndyn.figures.spec.size_limits import Sizes
from learndyn.figures.spec.yamlfile import YamlFile
from learndyn.models.base import Frozen, OneOrMore, choose
from learndyn.models.limits import Limits
from learndyn.runs.registry.lookup import NETWORKS, analyses, network
from learndyn.runs.request import Request

PANELS: dict[str, type[PanelSpec]] = {
    module.name: importlib.import_module(f"{kinds.__name__}.{module.name}").PANEL
    for module in pkgutil.iter_modules(kinds.__path__)
}

OWN = "own"
"""The kind of a panel whose ``plot`` is the user's function."""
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


class _Network(Frozen):
    network: Annotated[str, BeforeValidator(lambda v: choose("network", v, NETWORKS))] = (
        "perceptron"
    )
    """The kind of model."""


class FigureFile(Layer, Page, _Network):
    """A file in config/figures/."""

    panels: Annotated[tuple[Annotated[PanelSpec, PlainValidator(_panel)], ...], OneOrMore]
    """The panels, row by row."""
    numbers: dict[str, NumberSpec] | None = None
    """Named values for the text; `{}` gives only the caption and the settings."""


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
        named = {"network": data["network"]} if isinstance(data, dict) and "network" in data else {}
        used = resolve_formulas.mentioned(data) | resolve_formulas.mentioned(override)
        kind, layer = (
            _Network.parse(named).network,
            resolve_formulas.for_figure(override or {}, used, data),
        )
        top = Requester(kind, limits, Sections(), skimming=skimming, mentioned=frozenset(used))
        if not named:
            _check_network(data)
        figure = FigureFile.parse(resolve_formulas.settled(data, top, layer))
        top = top.under(figure, ())
        top = top.under(layer, ("--config",)) if layer else top
        return _layout(figure, top, (lambda request: "") if skimming else key_of, draft)

    return YamlFile(path, limits).read(read)


def _model_keys(data: Any) -> set[str]:
    """Return the keys that a figure, its panels and its curves set in the model."""
    if isinstance(data, list):
        return set().union(*map(_model_keys, data))
    if not isinstance(data, dict):
        return set()
    keys = [key.removeprefix("model.") for key in data if key.startswith("model.")]
    keys += list(data["model"]) if isinstance(data.get("model"), dict) else []
    inner = _model_keys([data.get("panels"), data.get("curves")])
    return {key.partition(".")[0] for key in keys} | inner


def _check_network(data: Any) -> None:
    """Name the network that a model's keys belong to, in a file that names none."""
    usual = _Network().network
    keys = _model_keys(data) - network(usual).model.model_fields.keys()
    for other in NETWORKS if keys else ():
        if theirs := sorted(keys & network(other).model.model_fields.keys()):
            cause = f"the model has {', '.join(theirs)}, which a {usual} has not"
            raise Conflict(f"is required: {cause}. Add network: {other}", "network")


def _use(request: CurveRequest, key: str) -> CurveRun:
    fields = ("source", "label", "at", "constants")
    analysed = request.kind == "analysis"
    accuracy = analyses(request.model.network)[request.method].accuracy if analysed else {}
    return CurveRun(run=key, accuracy=accuracy, **{name: getattr(request, name) for name in fields})


def _layout(
    figure: FigureFile, top: Requester, key_of: Callable[[Request], str], draft: bool
) -> Layout:
    sizes, panels, warnings = Sizes(top.limits), list[Panel](), list[str]()
    of_panels: list[Requests] = []
    sizes.foresee(figure.panels, top)
    for i, spec in enumerate(figure.panels):
        where, curves, requests = ("panels", i), [], []
        for each in expand(spec, top.under(spec, where), draft):
            sizes.add("curves", max(sum(r.at is not None for r in each.requests) - 1, 0), where)
            curves.append(Curve(**each.fields, uses=[_use(r, key_of(r)) for r in each.requests]))
            sizes.add("data_rows", len(curves[-1].data.x) if curves[-1].data else 0, where)
            requests.append(each.requests)
            warnings += [warning for request in each.requests for warning in request.warnings]
            warnings += each.warnings
        frame = Frame(**{name: getattr(spec, name) for name in Frame.model_fields})
        for view in spec.views(requests, where):
            sizes.add_view(view, requests, where)
            plot = spec.plot if isinstance(spec.plot, str) else OWN
            panels.append(Panel(plot=plot, frame=frame, options=view, curves=curves))
            of_panels.append(requests)
            if len(panels) > MAX_AXES:
                raise InputError(f"a figure holds {MAX_AXES} panels at most: split it", *where)
    wanted = None if draft else figure.numbers  # a draft has other runs, and gives none
    return Layout(
        page=Page(**{name: getattr(figure, name) for name in Page.model_fields}),
        panels=panels,
        numbers=None if wanted is None else numbers.resolve(wanted, panels, of_panels),
        settings=sentence(panels, of_panels),
        warnings=list(dict.fromkeys(warnings)),
    )
