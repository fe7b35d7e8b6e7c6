"""The keys of a scan: a panel of quantities against a parameter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import Guide, ScanView
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.guides import own_guides
from learndyn.figures.spec.panel import CurveSpec, PanelSpec, Summary, check_summary
from learndyn.figures.spec.parameter_grid import Names, OneAxis, name_of, over_grid
from learndyn.figures.spec.quantities import Derived, Quantities, Quantity, QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder, is_function
from learndyn.figures.symbols import OF_MINIMUM
from learndyn.models.base import Number, OneOrMore, choose

Named = Sequence[str | Derived]


def _of_minimum(name: str | Derived) -> bool:
    return isinstance(name, str) and name.strip().lower() in map(str.lower, OF_MINIMUM)


class ScanCurve(CurveSpec):
    """One entry of a scan's `curves`."""

    vary: OneAxis | None = None
    """As the panel's `vary`, for this entry alone."""


class ScanPanel(PanelSpec):
    """Quantities against a parameter: those of an analysis, or of learning up to `time.stop`.

    `E_g_min` and `t_min` are the lowest E_g and its time. Their theory is the analysis
    `early_stopping`, and a simulation finds them on its mean curve through all of `time`. They
    cannot share a panel with other quantities. A list of names refuses `power` and a log scale.
    """

    takes_data = True
    grid_keys = ("vary",)

    show: Quantities = ("E_g",)
    """The quantities to draw: names, or `{formula, label}`."""
    vary: OneAxis | None = None
    """One dotted key and its grid, as in `{alpha: {start: 0.1, stop: 10}}`; or a list of names."""
    against: Quantity | None = None
    """A quantity to put on the x axis, in place of the parameter."""
    power: Number = 1
    """Raise the values on the x axis to this power: -1 draws against 1/N."""
    time_power: Number = 0
    """Multiply the quantities by t to this power, to show the prefactor of a power law."""
    dots: bool = False
    """Draw the theory as a dot at each point of the grid, to compare it with a guide."""
    summary: Summary = "mean"
    """As in a panel of curves."""
    spread: bool = True
    """Shade one standard deviation between runs around a theory at a finite N."""
    curves: Annotated[tuple[ScanCurve, ...], OneOrMore] = ({},)  # type: ignore[assignment]
    """The curves; each may have a `vary` of its own."""

    @property
    def at_minimum(self) -> bool:
        return any(map(_of_minimum, self.show))

    def _shown(self, shown: QuantityNames, names: Named, curves: Requests, key: Key) -> list[str]:
        if not self.at_minimum:
            return shown.resolve(names, *key)
        if not all(map(_of_minimum, names)):
            raise InputError("E_g_min and t_min cannot share a panel with other quantities", *key)
        lines = [[each for each in own if each.source != "simulation"] for own in curves]
        if any(request.kind == "theory" for requests in lines for request in requests):
            raise InputError("needs analysis: early_stopping, or theory: null", *key)
        if any(request.source == "theory" for requests in lines for request in requests):
            return QuantityNames(lines).resolve(names, *key)
        return [choose("quantity", name, OF_MINIMUM) for name in names]

    def requests(self, builder: RequestBuilder, curve: ScanCurve) -> list[CurveRequest]:
        if not self.varied(curve):
            raise InputError("is required", *builder.panel, "vary")
        (varied,) = self.axes(builder, curve)
        requests = over_grid(builder, [varied])
        if builder.simulated:
            builder.limits.check("curves", varied.grid.size(simulated=True), *varied.where)
            for value in builder.points_to_check(varied.values(simulated=True)):
                point = varied.applied(builder, value)
                t = None if self.at_minimum else point.listed_times()[-1:]
                requests += [
                    replace(request, at=value, may_diverge=True)
                    for request in point.simulation_requests(t)
                ]
        return requests

    def own_guides(self, builder: RequestBuilder, curve: ScanCurve) -> list[Guide]:
        if not any(map(is_function, builder.sections["guides"] or ())):
            return []
        if not self.varied(curve):
            return own_guides([builder], "x")
        (varied,) = self.axes(builder, curve)
        x = builder.points_to_check(varied.values())
        points = [varied.applied(builder, value) for value in x]
        if not self.against:
            return own_guides(points, name_of(varied.key), x)
        guides = own_guides(points, "x")
        if any(isinstance(each, list) for guide in guides for each in guide.constants.values()):
            cause = "with against, a guide is a formula of x, and cannot follow the varied key"
            raise InputError(cause, *builder.panel, "against")
        return guides

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[ScanView]:
        names = {name_of(key) for curve in self.curves for key in self.varied(curve)}
        if self.against and self.at_minimum:
            (abscissa,) = self._shown(shown, [self.against], curves, (*where, "against"))
        elif self.against:
            abscissa = shown.abscissa(self.against, *where, "against")
        elif len(names) > 1 and self.xlabel is None:
            raise InputError("is required, since the curves vary different keys", *where, "xlabel")
        else:
            abscissa = min(names, default=self.data_label("x") or "x")
        column = "show" not in self.model_fields_set and self.data_label("y")
        show = self._shown(shown, [column] if column else self.show, curves, (*where, "show"))
        check_summary(self.summary, show, curves, where)
        timed = all(hasattr(request.options, "t") for requests in curves for request in requests)
        if self.time_power and (self.at_minimum or not timed):
            raise InputError("an analysis here does not depend on time", *where, "time_power")
        grids = (grid for each in self.curves for *_, grid in self.grids(each))
        listed = {grid.names if isinstance(grid, Names) else () for grid in grids}
        words, *different = listed or {()}
        if different:
            raise InputError("should list the same names for every curve", *where, "vary")
        if words and not self.against and (self.power != 1 or self.xscale != "linear"):
            raise InputError("an axis of names takes no power and no log scale", *where, "vary")
        view = ScanView(
            show=show,
            names=list(words),
            derived=shown.derived,
            summary=self.summary,
            spread=self.spread,
            abscissa=abscissa,
            parametric=bool(self.against),
            power=self.power,
            time_power=self.time_power,
            dots=self.dots or bool(words),
            at_minimum=self.at_minimum,
        )
        return [view]
