"""From one curve's merged sections to the requests for its runs."""

import contextlib
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from learndyn.exceptions import Conflict, InputError, Key
from learndyn.figures.layout import Source
from learndyn.figures.spec import batches
from learndyn.figures.spec.data import with_eigenvalues
from learndyn.figures.spec.scope import OF_SIMULATION, Scope, check_name
from learndyn.figures.spec.sections import SECTIONS, Layer, Path, Sections
from learndyn.models.base import Count, Frozen, Number, Text, choose, nearest, unknown
from learndyn.models.experiment import Experiment
from learndyn.models.grid import Grid
from learndyn.models.limits import Limits
from learndyn.models.network import Model
from learndyn.models.schedules.best_at import best_at
from learndyn.runs.registry import lookup
from learndyn.runs.request import Request
from learndyn.runs.rounding import between_steps


@dataclass(frozen=True, kw_only=True)
class CurveRequest(Request):
    """A request, with the part that its result plays in a curve."""

    source: Source
    label: str = ""
    at: float | None = None
    warnings: tuple[str, ...] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    """What the formulas of ``show`` take from the scope; over a grid, a list for each name."""
    in_scope: Mapping[str, Key] = field(default_factory=dict)
    """All that they could have taken."""
    later: tuple[str, ...] = ()
    """Over a grid, the quantities of its points that the first one lacks."""

    @property
    def parameters(self) -> list[str]:
        return [name for name, path in self.in_scope.items() if path[0] == "parameters"]


def is_function(guide: Mapping[str, Any]) -> bool:
    """Tell a guide that the user's function gives from one that is an analysis."""
    return "name" not in guide and bool(guide.keys() & {"formula", "file", "function"})


class _Guide(Frozen):
    label: Text = ""


class _Size(Frozen):
    N: Count


class _Parameters(Frozen):
    parameters: dict[str, Number]


@dataclass(frozen=True)
class Requester:
    """Makes requests from the sections in force at one place in a file, and blames its keys."""

    network: str
    limits: Limits
    sections: Sections
    where: Key = ()
    skimming: bool = False
    """Whether the file is only being searched for mistakes."""
    mentioned: frozenset[str] = frozenset()
    """The names in all the file's formulas."""
    carried: frozenset[str] = frozenset()
    """Those in the formulas of the panel's ``show``."""
    full_N: float | None = None
    """The N of the real figure, where a draft has lowered it."""

    @functools.cached_property
    def scope(self) -> Scope:
        return Scope(self.network, self.sections, self.full_N)

    def given(self, section: str) -> Any:
        """Return a section with numbers for its formulas and its files."""
        values = self.sections[section]
        if self.sections.has_formulas:
            with self.blamed():
                values = self.scope.resolved(values, section)
        if section == "model" and values.keys() & {"spectrum", "phases"}:
            with self.blamed(section):
                return with_eigenvalues(values, self.limits, {})
        return values

    def number_of(self, value: Any, *where: str | int) -> tuple[Any, Collection[Key]]:
        """Resolve a value that stands outside the sections, and give the keys that it used."""
        scope = Scope(self.network, self.sections, self.full_N)
        with replace(self, where=()).blamed():
            return scope.resolved(value, *where), scope.touched

    def formulas(self) -> tuple[dict[str, float], list[tuple[Key, str]]]:
        """Return the parameters that formulas use, and each formula after its place."""
        for section in SECTIONS if self.sections.has_formulas else ():
            with contextlib.suppress(Conflict):  # of a section that this curve has no use for
                self.given(section)
        values = {}
        for name in sorted(self.mentioned & set(self.sections["parameters"] or ())):
            with contextlib.suppress(Conflict), self.blamed():
                values[name] = self.scope.value(name)
        links = self.scope.links.items() if self.sections.has_formulas else ()
        return values, sorted((e for e in links if e[0][0] in SECTIONS), key=str)

    def path_of(self, key: str) -> Path:
        """Return the place that a key of ``sweep`` or ``vary`` names, with its section."""
        parts = tuple(key.split("."))
        if parts[0] in SECTIONS:
            return parts
        if key in (self.sections["parameters"] or ()):
            return "parameters", key
        return ("simulation" if key in OF_SIMULATION else "model", *parts)

    def checked_path(self, key: str, where: Key) -> Path:
        """Also refuse a parameter that is mistyped, or that would change nothing."""
        path, declared = self.path_of(key), list(self.sections["parameters"] or ())
        keys = lookup.network(self.network).model.model_fields
        if path[0] == "parameters" and len(path) > 1:
            if ".".join(path[1:]) not in declared:
                raise InputError(unknown("parameter", ".".join(path[1:]), declared), *where)
            self._check_use(path[1], *where)
        elif (
            path == ("model", key)
            and key not in keys
            and nearest(key, [*declared, *keys]) in declared
        ):
            raise InputError(unknown("parameter", key, declared), *where)
        return path

    def _check_use(self, name: str, *where: str | int) -> None:
        if name not in self.mentioned:
            meant = nearest(name, self.mentioned)
            hint = f"; did you mean '{meant}'?" if meant else ", so it would change nothing"
            raise InputError(f"no formula uses this parameter{hint}", *where)

    def _check_parameters(self, layer: Layer) -> None:
        for name in layer.parameters or ():
            try:
                check_name(name, self.network)
            except InputError as error:
                raise error.under(*self.where, "parameters") from None
            if self.where:
                self._check_use(name, *self.where, "parameters", name)
        if layer.parameters:
            with contextlib.suppress(Conflict):
                given = self.given("parameters")
                with self.blamed():
                    _Parameters(parameters=given)

    def _as(self, source: Source, request: Request, **more: Any) -> CurveRequest:
        if self.carried:
            more |= {"in_scope": self.scope.names, "constants": {}}
            for name in sorted(self.carried & self.scope.names.keys()):
                if name not in lookup.quantities(request):
                    with replace(self, where=()).blamed():
                        more["constants"][name] = self.scope.value(name, *self.where[:2], "show")
        return CurveRequest(**vars(request), source=source, **more)

    def visited(self, grid: tuple[float, ...]) -> tuple[float, ...]:
        """Return the points of a grid that are to be checked and requested."""
        return (grid[0], grid[-1]) if self.skimming else grid

    def under(self, layer: Layer, where: Key) -> "Requester":
        """Lay a panel or curve on top. Its values are checked even if nothing comes to use them."""
        result = replace(self, sections=self.sections.under(layer, where), where=where)
        result._check_parameters(layer)
        checked: dict[str, tuple[type[Frozen], dict[str, Any]]] = {
            "model": (lookup.network(self.network).model, {}),
            "time": (Grid, {}),
            "theory": (lookup.options_of(self.network, "theory"), {"t": 0}),
            "simulation": (lookup.options_of(self.network, "simulation"), {"t": 0}),
            "experiment": (Experiment, {}),
        }
        for section, (description, filler) in checked.items():
            if result.sections[section] is not None and section in layer.model_fields_set:
                with contextlib.suppress(Conflict):
                    values = result.given(section)
                    with result.blamed(section), result._lenient(section):
                        if filler and "t" in values:
                            raise InputError("the times belong in the section 'time'", "t")
                        description.parse(values | filler)
        return result

    @contextlib.contextmanager
    def _lenient(self, section: str) -> Iterator[None]:
        """Excuse a formula's value, since a layer below may still change what it depends on."""
        try:
            yield
        except InputError as error:
            if (section, *error.key) not in self.scope.links:
                raise

    def set(self, path: Path, value: Any, where: Key) -> "Requester":
        """Change one value, as a sweep does."""
        return replace(self, sections=self.sections.set(path, value, where))

    def blamed(self, *section: str | int) -> contextlib.AbstractContextManager[None]:
        return self.sections.blamed(*section, otherwise=self.where)

    @property
    def simulated(self) -> bool:
        return self.sections["simulation"] is not None

    @functools.cached_property
    def _written_model(self) -> Model:
        values = self.given("model")
        with self.blamed("model"):
            return lookup.network(self.network).model.parse(values)

    @functools.cached_property
    def whole_batch(self) -> tuple[int, int] | None:
        """The batch and N, if the theory is asked about a whole batch at a given N."""
        batch = getattr(self._written_model, "batch", 1)
        theories = (self.sections[name] is not None for name in ("theory", "analysis"))
        asked = any(theories) or self.has_analysed_guides or best_at(self._written_model)
        if not (asked and isinstance(batch, int) and batch > 1):
            return None
        for section in "simulation", "theory", "analysis":
            if (self.sections[section] or {}).get("N") is not None:
                given = self.given(section)["N"]
                with self.blamed(section):
                    return batch, _Size(N=given).N
        return None

    @functools.cached_property
    def _model(self) -> Model:
        model = self._written_model
        end = self.moments()[-1] if self.whole_batch and self.sections["time"] else 0
        with self.blamed("model"):
            if self.whole_batch:
                model = batches.as_fraction(model, self.whole_batch[1], end)
            lookup.check_search(model, self.limits)
        return model

    def model(self) -> Model:
        """Return the model of all the curve's runs. A large whole batch becomes a fraction of N."""
        return self._model

    @contextlib.contextmanager
    def _explaining_batch(self) -> Iterator[None]:
        """Say where a batch fraction came from, if an error is about one that no key states."""
        try:
            yield
        except InputError as error:
            if self.whole_batch and "batch.fraction" in error.cause:
                cause = f"{error.cause} ({batches.explanation(*self.whole_batch)})"
                raise type(error)(cause, *error.key) from None
            raise

    def grid(self) -> Grid:
        values = self.given("time")
        with self.blamed("time"):
            grid = Grid.parse(values or {})
            self.limits.check("points", grid.size(), "values" if grid.values else "points")
            self.limits.check("points", grid.size(simulated=True), "markers")
            if min(grid.values or [grid.start]) < 0:
                raise InputError("cannot be negative", "values" if grid.values else "start")
        return grid

    def _times(self, simulated: bool = False) -> tuple[float, ...]:
        """Return the points of an axis of time, moved to the ends of batches that take time."""
        times, step = self.grid().spread(simulated), getattr(self.model(), "fraction", 0)
        if step <= 1e-9 * times[-1]:
            return times
        return tuple(dict.fromkeys(float(f"{round(t / step) * step:.12g}") for t in times))

    def moments(self) -> tuple[float, ...]:
        """Return the listed times, or else the end of the range."""
        grid = self.grid()
        return grid.values or grid.spread()[-1:]

    def line(self, t: Sequence[float] | None = None, **defaults: Any) -> list[CurveRequest]:
        """Request the analysis if there is one, or else the theory unless it is switched off."""
        if self.sections["analysis"] is not None:
            return [self._as("theory", self._analysis(self.given("analysis"), t, "analysis"))]
        modelless = self.sections["experiment"] is not None and not self.sections["model"]
        if self.sections["theory"] is None or modelless:
            return []
        model, times, own = self.model(), t or self._times(), self.given("theory")
        defaults |= self._followed_run()
        with self.blamed("theory"), self._explaining_batch():
            request = lookup.theory(model, defaults | own | {"t": times}, self.limits)
        return [self._as("theory", request)]

    def _followed_run(self) -> dict[str, Any]:
        """Return what a theory that starts from a simulated run takes over from the simulation."""
        if self.sections["theory"].get("from_run") is None or not self.simulated:
            return {}
        values, theory = self.given("simulation") | {"t": 0}, self.given("theory")
        with self.blamed("simulation"):
            simulation = lookup.options_of(self.network, "simulation").parse(values)
        shared = {key: getattr(simulation, key) for key in ("N", "seed", "match")}
        with self.blamed("theory"):
            values = shared | theory | {"t": 0}
            if lookup.options_of(self.network, "theory").parse(values).from_run >= simulation.runs:
                cause = f"should be less than the {simulation.runs} runs, which count from 0"
                raise InputError(cause, "from_run")
        return shared

    def markers(self, t: Sequence[float] | None = None, **defaults: Any) -> list[CurveRequest]:
        """Request any simulation. Times move to the nearest step, where they are measured."""
        if not self.simulated:
            return []
        if self.sections["experiment"] is not None:
            return [self._experiment(t or self.grid().spread(simulated=True))]
        model, times = self.model(), t or self._times(simulated=True)
        values = defaults | self.given("simulation")
        with self.blamed("simulation"):
            options = lookup.options_of(self.network, "simulation").parse(values | {"t": times})
            self.limits.check("steps", times[-1] * options.N, "N")
            values["t"] = list(dict.fromkeys(round(at * options.N) / options.N for at in options.t))
            request = lookup.simulation(model, values, self.limits)
        # Where time is no axis, the picture does not show that a marker has moved.
        batch = round(getattr(model, "fraction", 0) * options.N) or 1
        moved = between_steps(tuple(times), options.N, batch) if t else ()
        return [self._as("simulation", request, warnings=tuple(moved))]

    def _experiment(self, t: Sequence[float]) -> CurveRequest:
        values, options = self.given("experiment"), self.given("simulation")
        with self.blamed("experiment"):
            experiment = Experiment.parse(values)
        with self.blamed("simulation"):
            own = {key: options[key] for key in ("runs", "seed") if key in options}
            request = lookup.simulation(experiment, own | {"t": t}, self.limits)
        return self._as("simulation", request)

    @property
    def has_analysed_guides(self) -> bool:
        return not all(map(is_function, self.sections["guides"] or ()))

    def guides(self, t: Sequence[float] | None = None) -> list[CurveRequest]:
        """Request the guides that are analyses."""
        requests = []
        for i, guide in enumerate(self.sections["guides"] or ()):
            if is_function(guide):
                continue
            with self.blamed():
                values = self.scope.resolved(guide, "guides", i)
            with self.blamed("guides", i):
                label = _Guide(label=values.pop("label", "")).label
            request = self._analysis(values, t, "guides", i)
            requests.append(self._as("guide", request, label=label))
        return requests

    def _analysis(
        self, values: Mapping[str, Any], t: Sequence[float] | None, *section: str | int
    ) -> Request:
        """An analysis that needs times takes them from ``time``, and N from ``simulation``."""
        model, options = self.model(), dict(values)
        analyses = lookup.analyses(self.network)
        with self.blamed(*section):
            name = choose("analysis", options.pop("name", None), analyses)
        needs = analyses[name].options.model_fields
        if "t" in needs:
            options["t"] = t or self.grid().spread()
        if "N" in needs and "N" in (self.sections["simulation"] or {}):
            options.setdefault("N", self.given("simulation")["N"])
        with self.blamed(*section), self._explaining_batch():
            return lookup.analysis(model, name, options, self.limits)
