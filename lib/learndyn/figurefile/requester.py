"""From one curve's merged sections to the requests for its runs."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from learndyn.catalogue import lookup
from learndyn.exceptions import Conflict, InputError, Key
from learndyn.figurefile.sections import Layer, Path, Sections
from learndyn.models.base import Frozen, Text, choose
from learndyn.models.network import Model
from learndyn.plots.layout import Source
from learndyn.requests.grid import Grid
from learndyn.requests.limits import Limits
from learndyn.requests.request import Request
from learndyn.requests.rounding import between_steps


@dataclass(frozen=True, kw_only=True)
class CurveRequest(Request):
    """A request, with the part that its result plays in a curve."""

    source: Source
    label: str = ""
    at: float | None = None
    warnings: tuple[str, ...] = ()


def _as(source: Source, request: Request, **more: Any) -> CurveRequest:
    return CurveRequest(**vars(request), source=source, **more)


class _Guide(Frozen):
    label: Text = ""


@dataclass(frozen=True)
class Requester:
    """Makes requests from the sections in force at one place in a file, and blames its keys."""

    network: str
    limits: Limits
    sections: Sections
    where: Key = ()
    skimming: bool = False
    """Whether the file is only being searched for mistakes."""

    def visited(self, grid: tuple[float, ...]) -> tuple[float, ...]:
        """Return the points of a grid that are to be checked and requested."""
        return (grid[0], grid[-1]) if self.skimming else grid

    def under(self, layer: Layer, where: Key) -> "Requester":
        """Lay a panel or curve on top. Its values are checked even if nothing comes to use them."""
        result = replace(self, sections=self.sections.under(layer, where), where=where)
        checked: dict[str, tuple[type[Frozen], dict[str, Any]]] = {
            "model": (lookup.network(self.network).model, {}),
            "time": (Grid, {}),
            "theory": (lookup.options_of(self.network, "theory"), {"t": 0}),
            "simulation": (lookup.options_of(self.network, "simulation"), {"t": 0}),
        }
        for section, (description, filler) in checked.items():
            values = result.sections[section]
            if values is not None and section in layer.model_fields_set:
                with contextlib.suppress(Conflict), result._blamed(section):
                    if filler and "t" in values:
                        raise InputError("the times belong in the section 'time'", "t")
                    description.parse(values | filler)
        return result

    def set(self, path: Path, value: Any, where: Key) -> "Requester":
        """Change one value, as a sweep does."""
        return replace(self, sections=self.sections.set(path, value, where))

    def _blamed(self, *section: str | int) -> contextlib.AbstractContextManager[None]:
        return self.sections.blamed(*section, otherwise=self.where)

    @property
    def simulated(self) -> bool:
        return self.sections["simulation"] is not None

    def model(self) -> Model:
        with self._blamed("model"):
            return lookup.network(self.network).model.parse(self.sections["model"])

    def grid(self) -> Grid:
        with self._blamed("time"):
            grid = Grid.parse(self.sections["time"] or {})
            self.limits.check("points", grid.size(), "values" if grid.values else "points")
            self.limits.check("points", grid.size(simulated=True), "markers")
            if min(grid.values or [grid.start]) < 0:
                raise InputError("cannot be negative", "values" if grid.values else "start")
        return grid

    def moments(self) -> tuple[float, ...]:
        """Return the listed times, or else the end of the range."""
        grid = self.grid()
        return grid.values or grid.spread()[-1:]

    def line(self, t: Sequence[float] | None = None, **defaults: Any) -> list[CurveRequest]:
        """Request the analysis if there is one, or else the theory unless it is switched off."""
        if self.sections["analysis"] is not None:
            return [_as("theory", self._analysis(self.sections["analysis"], t, "analysis"))]
        if self.sections["theory"] is None:
            return []
        model, times = self.model(), t or self.grid().spread()
        defaults |= self._followed_run()
        with self._blamed("theory"):
            values = defaults | self.sections["theory"] | {"t": times}
            return [_as("theory", lookup.theory(model, values, self.limits))]

    def _followed_run(self) -> dict[str, Any]:
        """Return what a theory that starts from a simulated run takes over from the simulation."""
        if self.sections["theory"].get("from_run") is None or not self.simulated:
            return {}
        with self._blamed("simulation"):
            values = self.sections["simulation"] | {"t": 0}
            simulation = lookup.options_of(self.network, "simulation").parse(values)
        shared = {key: getattr(simulation, key) for key in ("N", "seed", "match")}
        with self._blamed("theory"):
            values = shared | self.sections["theory"] | {"t": 0}
            if lookup.options_of(self.network, "theory").parse(values).from_run >= simulation.runs:
                cause = f"should be less than the {simulation.runs} runs, which count from 0"
                raise InputError(cause, "from_run")
        return shared

    def markers(self, t: Sequence[float] | None = None, **defaults: Any) -> list[CurveRequest]:
        """Request any simulation. Times move to the nearest step, where they are measured."""
        if not self.simulated:
            return []
        model, times = self.model(), t or self.grid().spread(simulated=True)
        with self._blamed("simulation"):
            values = defaults | self.sections["simulation"]
            options = lookup.options_of(self.network, "simulation").parse(values | {"t": times})
            self.limits.check("steps", times[-1] * options.N, "N")
            values["t"] = [steps / options.N for steps in dict.fromkeys(options.steps)]
            request = lookup.simulation(model, values, self.limits)
        # Where time is no axis, the picture does not show that a marker has moved.
        moved = between_steps(tuple(times), options.N) if t else ()
        return [_as("simulation", request, warnings=tuple(moved))]

    def guides(self, t: Sequence[float] | None = None) -> list[CurveRequest]:
        """Request the guides."""
        requests = []
        for i, guide in enumerate(self.sections["guides"] or ()):
            values = dict(guide)
            with self._blamed("guides", i):
                label = _Guide(label=values.pop("label", "")).label
            requests.append(_as("guide", self._analysis(values, t, "guides", i), label=label))
        return requests

    def _analysis(
        self, values: Mapping[str, Any], t: Sequence[float] | None, *section: str | int
    ) -> Request:
        """An analysis that needs times takes them from ``time``, and N from ``simulation``."""
        model, options = self.model(), dict(values)
        analyses = lookup.analyses(self.network)
        with self._blamed(*section):
            name = choose("analysis", options.pop("name", None), analyses)
        needs = analyses[name].options.model_fields
        if "t" in needs:
            options["t"] = t or self.grid().spread()
        if "N" in needs and "N" in (self.sections["simulation"] or {}):
            options.setdefault("N", self.sections["simulation"]["N"])
        with self._blamed(*section):
            return lookup.analysis(model, name, options, self.limits)
