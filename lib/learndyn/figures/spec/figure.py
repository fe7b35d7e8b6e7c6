"""The top-level keys of a figure file, and reading such a file into a `Layout`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator

from learndyn.exceptions import Conflict, InputError, errors_under
from learndyn.figures.layout import Curve, CurveRun, Frame, Layout, Page, Panel
from learndyn.figures.spec import numbers, resolve_formulas
from learndyn.figures.spec.curves import expand
from learndyn.figures.spec.numbers import NumberSpec
from learndyn.figures.spec.panel import PanelSpec
from learndyn.figures.spec.panels import curves, fields, matrix, own, scan
from learndyn.figures.spec.panels.map import MapPanel
from learndyn.figures.spec.quantities import Requests
from learndyn.figures.spec.requests import CurveRequest, RequestBuilder
from learndyn.figures.spec.sections import Layer, Sections
from learndyn.figures.spec.settings import sentence
from learndyn.figures.spec.size_limits import Sizes
from learndyn.figures.spec.yamlfile import YamlFile
from learndyn.models.base import Frozen, OneOrMore, choose
from learndyn.models.limits import Limits
from learndyn.runs.registry.lookup import NETWORKS, analyses, network
from learndyn.runs.request import Request

PANELS: dict[str, type[PanelSpec]] = {
    "curves": curves.CurvesPanel,
    "fields": fields.FieldsPanel,
    "map": MapPanel,
    "matrix": matrix.MatrixPanel,
    "own": own.OwnPanel,
    "scan": scan.ScanPanel,
}
OWN = "own"
"""The kind of a panel whose ``plot`` is the user's function."""
MAX_AXES = 26
"""The most subplots in a figure: one for each letter."""
KnownNetwork = BeforeValidator(lambda name: choose("network", name, NETWORKS))


def _panel(values: Any) -> PanelSpec:
    named = [kind for kind in PANELS if kind != OWN]
    if not isinstance(values, Mapping) or "plot" not in values:
        raise InputError(f"needs the key 'plot', with one of: {', '.join(named)}")
    if isinstance(values["plot"], Mapping):
        return PANELS[OWN].parse(values)
    with errors_under("plot"):
        kind = choose("kind of panel", values["plot"], named)
    return PANELS[kind].parse({**values, "plot": kind})


class _Network(Frozen):
    network: Annotated[str, KnownNetwork] = "perceptron"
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
    """Check a figure file, and return its layout.

    ``key_of`` is called with each computation that the figure needs, and returns its cache key.
    ``override`` acts like an edit of the file's top-level keys, so a panel can override it.
    """

    def read(data: Any, errors_only: bool) -> Layout:
        named = {"network": data["network"]} if isinstance(data, dict) and "network" in data else {}
        used = resolve_formulas.mentioned(data) | resolve_formulas.mentioned(override)
        kind = _Network.parse(named).network
        layer = resolve_formulas.override_layer(override or {}, used, data)
        top = RequestBuilder(kind, limits, Sections(), (), errors_only, frozenset(used))
        if not named:
            _check_network(data)
        figure = FigureFile.parse(resolve_formulas.resolved(data, top, layer))
        top = top.with_layer(figure, ())
        top = top.with_layer(layer, ("--config",)) if layer else top
        return _layout(figure, top, (lambda request: "") if errors_only else key_of, draft)

    return YamlFile(path, limits).read(read)


def _model_keys(data: Any) -> set[str]:
    """Return the model keys that a figure, its panels and its curves set."""
    if isinstance(data, list):
        return set().union(*map(_model_keys, data))
    if not isinstance(data, dict):
        return set()
    keys = [key.removeprefix("model.") for key in data if key.startswith("model.")]
    keys += list(data["model"]) if isinstance(data.get("model"), dict) else []
    inner = _model_keys([data.get("panels"), data.get("curves")])
    return {key.partition(".")[0] for key in keys} | inner


def _check_network(data: Any) -> None:
    """For a file without `network`, raise `Conflict` if it sets another network's model keys."""
    default = _Network().network
    keys = _model_keys(data) - network(default).model.model_fields.keys()
    for other in NETWORKS if keys else ():
        if unknown_keys := sorted(keys & network(other).model.model_fields.keys()):
            cause = f"the model has {', '.join(unknown_keys)}, which a {default} has not"
            raise Conflict(f"is required: {cause}. Add network: {other}", "network")


def _curve_run(request: CurveRequest, key: str) -> CurveRun:
    shared = {name: getattr(request, name) for name in ("source", "label", "at", "constants")}
    analysed = request.kind == "analysis"
    accuracy = analyses(request.model.network)[request.method].accuracy if analysed else {}
    return CurveRun(run=key, accuracy=accuracy, **shared)


def _layout(
    figure: FigureFile, top: RequestBuilder, key_of: Callable[[Request], str], draft: bool
) -> Layout:
    sizes, panels, warnings = Sizes(top.limits), list[Panel](), list[str]()
    of_panels: list[Requests] = []
    sizes.add_estimates(figure.panels, top)
    for i, spec in enumerate(figure.panels):
        where, drawn, requests = ("panels", i), [], []
        for each in expand(spec, top.with_layer(spec, where), draft):
            sizes.add("curves", max(sum(r.at is not None for r in each.requests) - 1, 0), where)
            uses = [_curve_run(request, key_of(request)) for request in each.requests]
            drawn.append(Curve(**each.fields, uses=uses))
            sizes.add("data_rows", len(drawn[-1].data.x) if drawn[-1].data else 0, where)
            requests.append(each.requests)
            warnings += [warning for request in each.requests for warning in request.warnings]
            warnings += each.warnings
        frame = Frame(**{name: getattr(spec, name) for name in Frame.model_fields})
        for view in spec.views(requests, where):
            sizes.add_view(view, requests, where)
            plot = spec.plot if isinstance(spec.plot, str) else OWN
            panels.append(Panel(plot=plot, frame=frame, options=view, curves=drawn))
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
