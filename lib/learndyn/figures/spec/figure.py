"""The top-level keys of a figure file, and reading such a file into a `Layout`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator

from learndyn.exceptions import Conflict, InputError, Key, errors_under
from learndyn.figures.layout import Curve, CurveRun, Frame, Layout, Page, Panel, letters
from learndyn.figures.spec import insets, numbers, resolve_formulas
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.curves import expand
from learndyn.figures.spec.numbers import NumberSpec
from learndyn.figures.spec.panel import PanelSpec
from learndyn.figures.spec.panels import curves, fields, flow, histogram, matrix, own, scan
from learndyn.figures.spec.panels.map import MapPanel
from learndyn.figures.spec.quantities import QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder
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
    "flow": flow.FlowPanel,
    "histogram": histogram.HistogramPanel,
    "map": MapPanel,
    "matrix": matrix.MatrixPanel,
    "own": own.OwnPanel,
    "scan": scan.ScanPanel,
}
OWN = "own"
"""The kind of a panel whose ``plot`` is the user's function."""
MAX_AXES = 26
"""The most subplots in a figure: one for each letter."""
KeyOf = Callable[[Request], str]
KnownNetwork = BeforeValidator(lambda name: choose("network", name, NETWORKS))


def _panel(values: Any) -> PanelSpec:
    named = [kind for kind in PANELS if kind != OWN]
    if not isinstance(values, Mapping) or "plot" not in values:
        raise InputError(f"needs the key 'plot', with one of: {', '.join(named)}")
    if values.get("inset") is not None:
        with errors_under("inset"):
            keys = insets.keys_of(values["inset"], values)
            values = {**values, "inset": {"keys": keys, "place": insets.place_of(values["inset"])}}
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
    key_of: KeyOf,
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
    known = {name: keys & network(name).model.model_fields.keys() for name in NETWORKS if keys}
    if any(known.values()):
        other = max(known, key=lambda name: len(known[name]))
        cause = f"the model has {', '.join(sorted(known[other]))}, which a {default} has not"
        raise Conflict(f"is required: {cause}. Add network: {other}", "network")


def _curve_run(request: CurveRequest, key: str) -> CurveRun:
    shared = {name: getattr(request, name) for name in ("source", "label", "at", "constants")}
    shared |= {"times": request.times, "spaced": request.spaced}
    analysed = request.kind == "analysis"
    accuracy = analyses(request.model.network)[request.method].accuracy if analysed else {}
    return CurveRun(run=key, accuracy=accuracy, **shared)


class _Panels:
    """Collects a figure's subplots, with the requests of their curves."""

    def __init__(self, figure: FigureFile, sizes: Sizes, key_of: KeyOf, draft: bool) -> None:
        self._sizes, self._key_of, self._draft = sizes, key_of, draft
        self.numbers = None if draft else figure.numbers  # a draft has other runs, and gives none
        self.panels, self.requests, self.warnings = list[Panel](), list[Requests](), list[str]()

    def add(self, spec: PanelSpec, builder: RequestBuilder, **as_inset: Any) -> None:
        """Add the subplots of one panel. ``as_inset`` has `Panel`'s keys for an inset."""
        where, sizes = builder.where, self._sizes
        self._check_count(sum(p.inset_of is None for p in self.panels) + (not as_inset), where)
        letter = letters([*(p.inset_of for p in self.panels), as_inset.get("inset_of")])[-1]
        quoted = numbers.formulas_for(self.numbers or {}, letter, len(self.panels))
        for key in () if spec.takes_formulas else quoted:
            raise InputError(f"cannot be a formula in a panel of the kind {spec.plot}", *key)
        texts = [((*key, "formula"), each.formula) for key, each in quoted.items()]
        expanded = expand(spec, builder, self._draft, texts)
        asked = [each.requests for each in expanded]
        requests, curves = spec.without_repeats(asked), []
        for each, listed in zip(expanded, requests, strict=True):
            sizes.add("curves", max(sum(r.at is not None for r in listed) - 1, 0), where)
            curves.append(
                Curve(**each.fields, uses=[_curve_run(r, self._key_of(r)) for r in listed])
            )
            sizes.add("data_rows", len(curves[-1].data.x) if curves[-1].data else 0, where)
            self.warnings += [*(warning for r in listed for warning in r.warnings), *each.warnings]
        shown = QuantityNames(requests)
        views = spec.views(shown, asked, where)
        for key, formula in quoted.items():
            with errors_under(*key):
                shown.add(formula)
        if spec.inset and len(views) > 1:
            raise InputError("needs a panel that is a single subplot", *where, "inset")
        frame = Frame(**{name: getattr(spec, name) for name in Frame.model_fields})
        for view in views:
            sizes.add_view(view, requests, where)
            plot = spec.plot if isinstance(spec.plot, str) else OWN
            self.panels.append(
                Panel(plot=plot, frame=frame, options=view, curves=curves, **as_inset)
            )
            self.requests.append(requests)
            self._check_count(sum(p.inset_of is None for p in self.panels), where)

    def _check_count(self, count: int, where: Key) -> None:
        if count > MAX_AXES:
            raise InputError(f"a figure holds {MAX_AXES} panels at most: split it", *where)


def _layout(figure: FigureFile, top: RequestBuilder, key_of: KeyOf, draft: bool) -> Layout:
    sizes, with_inset = Sizes(top.limits), []
    specs: dict[Key, PanelSpec] = {("panels", i): spec for i, spec in enumerate(figure.panels)}
    for where, spec in list(specs.items()):
        with errors_under(*where, "inset"):
            specs |= {(*where, "inset"): _panel(spec.inset["keys"])} if spec.inset else {}
    sizes.add_estimates(specs, top)
    found = _Panels(figure, sizes, key_of, draft)
    for i, spec in enumerate(figure.panels):
        builder = top.with_layer(spec, ("panels", i))
        found.add(spec, builder)
        with_inset += [(builder, len(found.panels) - 1, spec.inset["place"])] if spec.inset else []
    for builder, index, place in with_inset:
        where = (*builder.where, "inset")
        found.add(
            specs[where], builder.with_layer(specs[where], where), inset_of=index, place=place
        )
    panels, wanted = found.panels, found.numbers
    return Layout(
        page=Page(**{name: getattr(figure, name) for name in Page.model_fields}),
        panels=panels,
        numbers=None if wanted is None else numbers.resolve(wanted, panels, found.requests),
        settings=sentence(panels, found.requests),
        warnings=list(dict.fromkeys(found.warnings)),
    )
