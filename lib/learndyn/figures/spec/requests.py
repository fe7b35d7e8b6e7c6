"""Turning a curve's settings into requests. A request is a model, a method and its options."""

import contextlib
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from learndyn.exceptions import Conflict, InputError, Key, errors_under
from learndyn.figures.layout import Source
from learndyn.figures.spec import batches, sampling
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.data import WITH_FILES, with_files
from learndyn.figures.spec.sampling import Sampling
from learndyn.figures.spec.scope import OF_SIMULATION, Scope, check_name
from learndyn.figures.spec.sections import SECTIONS, Layer, Path, Sections
from learndyn.figures.time_functions import Call
from learndyn.models.base import Count, Frozen, Number, Text, choose, nearest, unknown
from learndyn.models.experiment import Experiment
from learndyn.models.grid import Grid
from learndyn.models.limits import Limits
from learndyn.models.network import Model
from learndyn.models.schedules.best_at import searched
from learndyn.runs.registry import lookup
from learndyn.runs.request import Request
from learndyn.runs.rounding import between_steps

Times = Sequence[float] | None
"""The times to compute; None for those that the figure file has under ``time``."""


def is_function(guide: Mapping[str, Any]) -> bool:
    """Tell whether a guide is the user's formula or function, rather than an analysis."""
    return "name" not in guide and bool(guide.keys() & {"formula", "file", "function"})


class SingleKeys(Frozen):
    """Validates a label, an N or parameters alone, without the mapping that holds them."""

    label: Text = ""
    N: Count = 1
    parameters: dict[str, Number] = {}  # noqa: RUF012


@dataclass(frozen=True)
class RequestBuilder:
    """Builds `Request` objects from the settings of the figure, panel or curve at ``where``."""

    network: str
    limits: Limits
    sections: Sections
    where: Key = ()
    errors_only: bool = False
    """Whether the file is read only to find more errors, so that grids can be shortened."""
    formula_names: frozenset[str] = frozenset()
    """The names in all the file's formulas."""
    show_names: frozenset[str] = frozenset()
    """The names in the formulas of the panel's ``show``."""
    calls: tuple[tuple[Key, Call], ...] = ()
    """The time functions in those formulas, each with its place in the file."""
    sampling: Sampling = "markers"
    full_N: float | None = None
    """The N in the figure file, if a draft (a quick preview) has lowered it."""

    @functools.cached_property
    def scope(self) -> Scope:
        return Scope(self.network, self.sections, self.full_N)

    @property
    def panel(self) -> Key:
        """The place in the file of the panel, or the inset, to which these settings belong."""
        return self.where[: 2 + (self.where[2:3] == ("inset",))]

    def resolved(self, section: str) -> Any:
        """Return the value of ``model``, ``time`` etc., with formulas and files as numbers."""
        values = self.sections[section]
        if self.sections.has_formulas:
            with self.locate_errors():
                values = self.scope.resolved(values, section)
        if section == "model" and values.keys() & WITH_FILES:
            with self.locate_errors(section):
                return with_files(values, self.limits, {})
        return values

    def resolve_value(self, value: Any, *where: str | int) -> tuple[Any, Collection[Key]]:
        """Return a value such as ``xlim`` with formulas evaluated, and the paths that they read."""
        scope = Scope(self.network, self.sections, self.full_N)
        with self.sections.locate_errors():
            return scope.resolved(value, *where), scope.touched

    def formulas(self) -> tuple[dict[str, float], list[tuple[Key, str]]]:
        """Return the values of the parameters that formulas use, and each formula with its path."""
        for section in SECTIONS if self.sections.has_formulas else ():
            with contextlib.suppress(Conflict):  # in a section that this curve does not use
                self.resolved(section)
        values = {}
        for name in sorted(self.formula_names & set(self.sections["parameters"] or ())):
            with contextlib.suppress(Conflict), self.locate_errors():
                values[name] = self.scope.value(name)
        links = self.scope.links.items() if self.sections.has_formulas else ()
        return values, sorted((e for e in links if e[0][0] in SECTIONS), key=str)

    def path_of(self, key: str) -> Path:
        """Return the full path of a swept or varied key, such as ("model", "eta") for "eta"."""
        parts = tuple(key.split("."))
        if parts[0] in SECTIONS:
            return parts
        if key in (self.sections["parameters"] or ()):
            return "parameters", key
        return ("simulation" if key in OF_SIMULATION else "model", *parts)

    def checked_path(self, key: str, where: Key) -> Path:
        """Return a varied key's path. Raise `InputError` for a mistyped or unused parameter."""
        path, declared = self.path_of(key), list(self.sections["parameters"] or ())
        keys = lookup.network(self.network).model.model_fields
        is_unknown = path == ("model", key) and key not in keys
        if path[0] == "parameters" and len(path) > 1:
            if ".".join(path[1:]) not in declared:
                raise InputError(unknown("parameter", ".".join(path[1:]), declared), *where)
            self._check_use(path[1], *where)
        elif is_unknown and nearest(key, [*declared, *keys]) in declared:
            raise InputError(unknown("parameter", key, declared), *where)
        return path

    def _check_use(self, name: str, *where: str | int) -> None:
        if name not in self.formula_names:
            meant = nearest(name, self.formula_names)
            hint = f"; did you mean '{meant}'?" if meant else ", so it would change nothing"
            raise InputError(f"no formula uses this parameter{hint}", *where)

    def _check_parameters(self, layer: Layer) -> None:
        for name in layer.parameters or ():
            with errors_under(*self.where, "parameters"):
                check_name(name, self.network)
            if self.where:
                self._check_use(name, *self.where, "parameters", name)
        if layer.parameters:
            with contextlib.suppress(Conflict):
                given = self.resolved("parameters")
                with self.locate_errors():
                    SingleKeys(parameters=given)

    def _for_curve(self, source: Source, request: Request, **more: Any) -> CurveRequest:
        if self.show_names:
            more |= {"in_scope": self.scope.names, "constants": {}}
            for name in sorted(self.show_names & self.scope.names.keys()):
                if name not in lookup.quantities(request):
                    with self.sections.locate_errors():
                        more["constants"][name] = self.scope.value(name, *self.panel, "show")
        return CurveRequest(**vars(request), source=source, **more)

    def points_to_check(self, grid: tuple[float, ...]) -> tuple[float, ...]:
        """Return all points of a grid, or only its ends if the file is read only for errors."""
        return (grid[0], grid[-1]) if self.errors_only else grid

    def with_layer(self, layer: Layer, where: Key) -> "RequestBuilder":
        """Return a builder with a panel's or curve's overrides, validating even the unused ones."""
        result = replace(self, sections=self.sections.with_layer(layer, where), where=where)
        result._check_parameters(layer)
        checked: dict[str, tuple[type[Frozen], dict[str, Any]]] = {
            "model": (lookup.network(self.network).model, {}),
            "time": (Grid, {}),
            "theory": (lookup.options_of(self.network, "theory"), {"t": 0}),
            "simulation": (lookup.options_of(self.network, "simulation"), {"t": 0}),
            "experiment": (Experiment, {}),
        }
        for section, (description, placeholder) in checked.items():
            if result.sections[section] is not None and section in layer.model_fields_set:
                with contextlib.suppress(Conflict):
                    result._check_section(section, description, placeholder)
        return result

    def _check_section(self, section: str, description: type[Frozen], t: dict[str, Any]) -> None:
        values = self.resolved(section)
        with self.locate_errors(section):
            if t and "t" in values:
                raise InputError("the times belong in the section 'time'", "t")
            try:
                description.parse(values | t)
            except InputError as error:
                # A later layer may still change the arguments of a formula, and so its result.
                if (section, *error.key) not in self.scope.links:
                    raise

    def set(self, path: Path, value: Any, where: Key) -> "RequestBuilder":
        """Return a builder with one value changed, as by a sweep."""
        return replace(self, sections=self.sections.set(path, value, where))

    def locate_errors(self, *section: str | int) -> contextlib.AbstractContextManager[None]:
        return self.sections.locate_errors(*section, otherwise=self.where)

    @property
    def simulated(self) -> bool:
        return self.sections["simulation"] is not None

    @functools.cached_property
    def _written_model(self) -> Model:
        values = self.resolved("model")
        with self.locate_errors("model"):
            return lookup.network(self.network).model.parse(values)

    @functools.cached_property
    def integer_batch(self) -> tuple[int, int] | None:
        """(batch, N) if a theory or analysis must model an integer batch > 1, and N is set."""
        batch = getattr(self._written_model, "batch", 1)
        theories = (self.sections[name] is not None for name in ("theory", "analysis"))
        asked = any(theories) or self.has_analysis_guides or searched(self._written_model)
        if not (asked and isinstance(batch, int) and batch > 1):
            return None
        for section in "simulation", "theory", "analysis":
            if (self.sections[section] or {}).get("N") is not None:
                given = self.resolved(section)["N"]
                with self.locate_errors(section):
                    return batch, SingleKeys(N=given).N
        return None

    @functools.cached_property
    def model(self) -> Model:
        """The model of the curve's theory and simulation. A large batch becomes a fraction of N."""
        model = self._written_model
        end = self.listed_times()[-1] if self.integer_batch and self.sections["time"] else 0
        with self.locate_errors("model"):
            if self.integer_batch:
                model = batches.as_fraction(model, self.integer_batch[1], end)
            lookup.check_search(model, self.limits)
        return model

    @contextlib.contextmanager
    def _explaining_batch(self) -> Iterator[None]:
        """Explain a ``batch.fraction`` in an error message, if the user did not write it."""
        try:
            yield
        except InputError as error:
            if self.integer_batch and "batch.fraction" in error.cause:
                cause = f"{error.cause} ({batches.explanation(*self.integer_batch)})"
                raise type(error)(cause, *error.key) from None
            raise

    def grid(self) -> Grid:
        values = self.resolved("time")
        with self.locate_errors("time"):
            grid = Grid.parse(values or {})
            self.limits.check("points", grid.size(), "values" if grid.values else "points")
            self.limits.check("points", grid.size(simulated=True), "markers")
            if min(grid.values or [grid.start]) < 0:
                raise InputError("cannot be negative", "values" if grid.values else "start")
        return grid

    def _times(self, simulated: bool = False) -> tuple[float, ...]:
        """Return the times of a curve, rounded to whole batches if these are a fraction of N."""
        times, step = self.grid().spread(simulated), getattr(self.model, "fraction", 0)
        if step <= 1e-9 * times[-1]:
            return times
        return tuple(dict.fromkeys(float(f"{round(t / step) * step:.12g}") for t in times))

    def _for_time_functions(self, stop: float) -> list[float]:
        points = self.grid().points if self.calls else 0
        with self.sections.locate_errors():
            needed = (sampling.needed_by(c, key, self.scope, stop, points) for key, c in self.calls)
            return [t for times in needed for t in times]

    def _with_time_functions(
        self, times: Sequence[float]
    ) -> tuple[Sequence[float], dict[str, Any]]:
        """Return a theory's times with those that time functions need, and `CurveRequest` keys."""
        if not self.calls:
            return times, {}
        step = getattr(self.model, "fraction", 0)
        more = self._for_time_functions(times[-1])
        return sampling.merged(times, more, step), {"times": tuple(times)}

    def listed_times(self) -> tuple[float, ...]:
        """Return ``time.values``, or else only ``time.stop``."""
        grid = self.grid()
        return grid.values or grid.spread()[-1:]

    def theory_requests(self, t: Times = None, **defaults: Any) -> list[CurveRequest]:
        """Return a list with the analysis's request, or else the theory's; [] if neither is set."""
        if self.sections["analysis"] is not None:
            return [self._analysis("theory", self.resolved("analysis"), t, "analysis")]
        modelless = self.sections["experiment"] is not None and not self.sections["model"]
        if self.sections["theory"] is None or modelless:
            return []
        model, own = self.model, self.resolved("theory")
        times, drawn = self._with_time_functions(t or self._times())
        defaults |= self._from_run_options()
        with self.locate_errors("theory"), self._explaining_batch():
            request = lookup.theory(model, defaults | own | {"t": times}, self.limits)
        return [self._for_curve("theory", request, **drawn)]

    def _from_run_options(self) -> dict[str, Any]:
        """Return the simulation's N, seed and match, if the theory starts from one of its runs."""
        if self.sections["theory"].get("from_run") is None or not self.simulated:
            return {}
        values = lookup.with_row_length(self.model, self.resolved("simulation") | {"t": 0})
        theory = self.resolved("theory")
        with self.locate_errors("simulation"):
            simulation = lookup.options_of(self.network, "simulation").parse(values)
        shared = {key: getattr(simulation, key) for key in ("N", "seed", "match")}
        with self.locate_errors("theory"):
            values = shared | theory | {"t": 0}
            if lookup.options_of(self.network, "theory").parse(values).from_run >= simulation.runs:
                cause = f"should be less than the {simulation.runs} runs, which count from 0"
                raise InputError(cause, "from_run")
        return shared

    def simulation_requests(self, t: Times = None, **defaults: Any) -> list[CurveRequest]:
        """Return a list with the curve's simulation request, or [] if nothing is simulated.

        A built-in simulator's times are rounded to multiples of 1/N. Those of a user-written
        simulator (the key `experiment`) are not rounded.
        """
        if not self.simulated:
            return []
        if self.sections["experiment"] is not None:
            return [self._experiment(t or self.grid().spread(simulated=True))]
        name = str((self.sections["analysis"] or {}).get("name")).strip().lower()
        analysis = self.sections["analysis"] and lookup.analyses(self.network).get(name)
        if analysis and analysis.t_is_size and not self._has_alpha:
            return []  # learning from fresh examples does not simulate an off-line student
        model, times = self.model, t or self._times(simulated=True)
        values = lookup.with_row_length(model, defaults | self.resolved("simulation"))
        with self.locate_errors("simulation"):
            options = lookup.options_of(self.network, "simulation").parse(values | {"t": times})
            self.limits.check("steps", times[-1] * options.N, "N")
        N, batch = options.N, round(getattr(model, "fraction", 0) * options.N) or 1
        step = max(batch, size if isinstance(size := getattr(model, "batch", 1), int) else 1) / N

        def whole_steps(listed: Sequence[float]) -> tuple[float, ...]:
            return tuple(dict.fromkeys(round(at * N) / N for at in listed))

        between = self._between_markers()
        drawn = whole_steps(sampling.merged(options.t, between, step))
        values["t"] = whole_steps(sampling.merged(drawn, self._for_time_functions(times[-1]), step))
        with self.locate_errors("simulation"):
            request = lookup.simulation(model, values, self.limits)
        # Warn of rounded times only where time is not an axis, as the plot cannot show them.
        more: dict[str, Any] = {"warnings": tuple(between_steps(tuple(t or ()), N, batch))}
        more["times"] = drawn * bool(self.calls)
        more["spaced"] = self.sampling == "spaced" and bool(between)
        return [self._for_curve("simulation", request, **more)]

    @property
    def _has_alpha(self) -> bool:
        return getattr(self.model, "restricted", False)

    def _between_markers(self) -> Sequence[float]:
        if self.sampling == "markers":
            return ()
        grid = self.grid()
        return grid.spread() if self.sampling == "all" else sampling.between_markers(grid)

    def _experiment(self, t: Sequence[float]) -> CurveRequest:
        """Return its request. It has no `between_markers`, as a user may rely on equal steps."""
        values, options = self.resolved("experiment"), self.resolved("simulation")
        drawn = self.grid().spread() if self.sampling == "all" else tuple(t)
        t = sampling.merged(drawn, self._for_time_functions(drawn[-1]), 0)
        with self.locate_errors("experiment"):
            experiment = Experiment.parse(values)
        with self.locate_errors("simulation"):
            own = {key: options[key] for key in ("runs", "seed") if key in options}
            request = lookup.simulation(experiment, own | {"t": t}, self.limits)
        return self._for_curve("simulation", request, times=drawn * bool(self.calls))

    @property
    def has_analysis_guides(self) -> bool:
        return not all(map(is_function, self.sections["guides"] or ()))

    def guide_requests(self, t: Times = None) -> list[CurveRequest]:
        """Return a `Request` for each guide that is an analysis."""
        requests = []
        for i, guide in enumerate(self.sections["guides"] or ()):
            if is_function(guide):
                continue
            with self.locate_errors():
                values = self.scope.resolved(guide, "guides", i)
            with self.locate_errors("guides", i):
                label = SingleKeys(label=values.pop("label", "")).label
            requests.append(replace(self._analysis("guide", values, t, "guides", i), label=label))
        return requests

    def _analysis(
        self, source: Source, values: Mapping[str, Any], t: Times, *section: str | int
    ) -> CurveRequest:
        """Return an analysis's `Request`, with ``time`` and the simulation's N if it takes them."""
        model, options = self.model, dict(values)
        analyses = lookup.analyses(self.network)
        with self.locate_errors(*section):
            name = choose("analysis", options.pop("name", None), analyses)
        needs = analyses[name].options.model_fields
        drawn: dict[str, Any] = {}
        if "t" in needs:
            if analyses[name].t_is_size and self._has_alpha and not self.sections["time"]:
                t = (1.0,)  # any time gives the same student
            options["t"], drawn = self._with_time_functions(t or self.grid().spread())
        has_limit = name == "plateau_length" and getattr(model, "start", None) == "exact"
        if "N" in needs and "N" in (self.sections["simulation"] or {}) and not has_limit:
            options.setdefault("N", self.resolved("simulation")["N"])
        with self.locate_errors(*section), self._explaining_batch():
            request = lookup.analysis(model, name, options, self.limits)
        return self._for_curve(source, request, **drawn)
