"""From one curve's merged settings to the requests for its runs."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from learndyn.catalogue import requests
from learndyn.exceptions import Conflict, InputError, Key
from learndyn.models.base import Frozen, Text, choose
from learndyn.models.grid import Grid
from learndyn.models.layout import Source
from learndyn.models.limits import Limits
from learndyn.models.network import Model
from learndyn.models.request import Request
from learndyn.models.rounding import between_steps
from learndyn.pipeline.layers import Layer, Path, Settings


@dataclass(frozen=True)
class Order:
    """A request, and the part that its result plays in a curve."""

    request: Request
    source: Source
    label: str = ""
    at: float | None = None
    warnings: tuple[str, ...] = ()


class _Guide(Frozen):
    label: Text = ""


@dataclass(frozen=True)
class Experiment:
    """The settings in force at one place in a figure file. Its errors name keys of that file."""

    network: str
    limits: Limits
    settings: Settings
    where: Key = ()
    skimming: bool = False
    """Whether the file is only being searched for mistakes."""

    def visited(self, grid: tuple[float, ...]) -> tuple[float, ...]:
        """Return the points of a grid that are to be checked and ordered."""
        return (grid[0], grid[-1]) if self.skimming else grid

    def under(self, layer: Layer, where: Key) -> "Experiment":
        """Lay a panel or curve on top. Its values are checked even if nothing comes to use them."""
        result = replace(self, settings=self.settings.under(layer, where), where=where)
        sections: dict[str, tuple[type[Frozen], dict[str, Any]]] = {
            "model": (requests.network(self.network).model, {}),
            "time": (Grid, {}),
            "theory": (requests.options_of(self.network, "theory"), {"t": 0}),
            "simulation": (requests.options_of(self.network, "simulation"), {"t": 0}),
        }
        for section, (description, filler) in sections.items():
            values = result.settings[section]
            if values is not None and section in layer.model_fields_set:
                with contextlib.suppress(Conflict), result._blamed(section):
                    if filler and "t" in values:
                        raise InputError("the times belong in the section 'time'", "t")
                    description.parse(values | filler)
        return result

    def set(self, path: Path, value: Any, where: Key) -> "Experiment":
        """Change one value, as a sweep does."""
        return replace(self, settings=self.settings.set(path, value, where))

    def _blamed(self, *section: str | int) -> contextlib.AbstractContextManager[None]:
        return self.settings.blamed(*section, otherwise=self.where)

    @property
    def simulated(self) -> bool:
        return self.settings["simulation"] is not None

    def model(self) -> Model:
        with self._blamed("model"):
            return requests.network(self.network).model.parse(self.settings["model"])

    def grid(self) -> Grid:
        with self._blamed("time"):
            grid = Grid.parse(self.settings["time"] or {})
            self.limits.check("points", grid.size(), "values" if grid.values else "points")
            self.limits.check("points", grid.size(simulated=True), "markers")
            if min(grid.values or [grid.start]) < 0:
                raise InputError("cannot be negative", "values" if grid.values else "start")
        return grid

    def moments(self) -> tuple[float, ...]:
        """Return the listed times, or else the end of the range."""
        grid = self.grid()
        return grid.values or grid.spread()[-1:]

    def line(self, t: Sequence[float] | None = None, **defaults: Any) -> list[Order]:
        """Order the analysis if there is one, or else the theory unless it is switched off."""
        if self.settings["analysis"] is not None:
            return [Order(self._analysis(self.settings["analysis"], t, "analysis"), "theory")]
        if self.settings["theory"] is None:
            return []
        model, times = self.model(), t or self.grid().spread()
        defaults |= self._followed_run()
        with self._blamed("theory"):
            values = defaults | self.settings["theory"] | {"t": times}
            return [Order(requests.theory(model, values, self.limits), "theory")]

    def _followed_run(self) -> dict[str, Any]:
        """Return what a theory that starts from a simulated run takes over from the simulation."""
        if self.settings["theory"].get("from_run") is None or not self.simulated:
            return {}
        with self._blamed("simulation"):
            values = self.settings["simulation"] | {"t": 0}
            simulation = requests.options_of(self.network, "simulation").parse(values)
        shared = {key: getattr(simulation, key) for key in ("N", "seed", "match")}
        with self._blamed("theory"):
            values = shared | self.settings["theory"] | {"t": 0}
            if (
                requests.options_of(self.network, "theory").parse(values).from_run
                >= simulation.runs
            ):
                cause = f"should be less than the {simulation.runs} runs, which count from 0"
                raise InputError(cause, "from_run")
        return shared

    def markers(self, t: Sequence[float] | None = None, **defaults: Any) -> list[Order]:
        """Order the simulation, if any. Times move to the nearest step, where they are measured."""
        if not self.simulated:
            return []
        model, times = self.model(), t or self.grid().spread(simulated=True)
        with self._blamed("simulation"):
            values = defaults | self.settings["simulation"]
            options = requests.options_of(self.network, "simulation").parse(values | {"t": times})
            self.limits.check("steps", times[-1] * options.N, "N")
            values["t"] = [steps / options.N for steps in dict.fromkeys(options.steps)]
            request = requests.simulation(model, values, self.limits)
        # Where time is no axis, the picture does not show that a marker has moved.
        moved = between_steps(tuple(times), options.N) if t else ()
        return [Order(request, "simulation", warnings=tuple(moved))]

    def guides(self, t: Sequence[float] | None = None) -> list[Order]:
        """Order the guides."""
        orders = []
        for i, guide in enumerate(self.settings["guides"] or ()):
            values = dict(guide)
            with self._blamed("guides", i):
                label = _Guide(label=values.pop("label", "")).label
            orders.append(Order(self._analysis(values, t, "guides", i), "guide", label))
        return orders

    def _analysis(
        self, values: Mapping[str, Any], t: Sequence[float] | None, *section: str | int
    ) -> Request:
        """An analysis that needs times takes them from ``time``, and N from ``simulation``."""
        model, options = self.model(), dict(values)
        analyses = requests.analyses(self.network)
        with self._blamed(*section):
            name = choose("analysis", options.pop("name", None), analyses)
        needs = analyses[name].options.model_fields
        if "t" in needs:
            options["t"] = t or self.grid().spread()
        if "N" in needs and "N" in (self.settings["simulation"] or {}):
            options.setdefault("N", self.settings["simulation"]["N"])
        with self._blamed(*section):
            return requests.analysis(model, name, options, self.limits)
