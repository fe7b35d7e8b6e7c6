"""Checking a figure's ``numbers``, the values that a paper quotes, before anything is computed."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field

from learndyn.exceptions import InputError, Key, errors_under
from learndyn.figures.layout import Curve, Panel, Quoted, letters
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.quantities import Derived, Quantity, Requests
from learndyn.figures.symbols import FIXED_POINTS, LEVELS, NO_VALUE, summarised
from learndyn.models.base import AnyCase, Count, Frozen, Numbers, Text, choose, unknown

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]*")
TEXTS = ("caption", "settings")
"""The names of the two texts that a paper can quote from any figure that has `numbers`."""


class NumberSpec(Frozen):
    """A value that your paper quotes, read from a panel as that panel would draw it."""

    panel: Text | None = None
    """Its letter, its position counted from 1, or `a.inset`; needed if there are several."""
    curve: Text | None = None
    """Its label, its name in the CSV, or its position from 1; needed if there are several."""
    quantity: Quantity | None = None
    """Any quantity of that curve, or a `{formula}` of them; needed if the panel shows several."""
    at: Numbers | None = None
    """The position on the x axis, or `[x, y]` in a map; needed if there are several."""
    source: Annotated[Literal["theory", "simulation", "data", "guide"], AnyCase] | None = None
    """By default the first of these that the curve has."""
    digits: Annotated[Count, Field(le=15)] = 3
    """The significant digits in numbers.tex; refused if the method's error exceeds half the last.
    A value with a standard error ends at that error's first digit instead."""


def _normalised(text: str) -> str:
    return "".join(text.split()).casefold()


def formulas_for(specs: Mapping[str, NumberSpec], letter: str, index: int) -> dict[Key, Derived]:
    """Return the formulas that are quoted from one panel, by their place in the file."""
    return {
        ("numbers", name, "quantity"): spec.quantity
        for name, spec in specs.items()
        if isinstance(spec.quantity, Derived)
        and _normalised(spec.panel or "1") in (letter, str(index + 1))
    }


def _index_of(key: str, given: str | None, names: Sequence[Sequence[str]]) -> int:
    """Return the index of the item that ``given`` names, by name or by position counted from 1."""
    listed = [each[0] or str(i) for i, each in enumerate(names, start=1)]
    if given is None:
        if len(names) > 1:
            raise InputError(f"is required, since there are several: {', '.join(listed)}", key)
        return 0
    exact = [i for i, each in enumerate(names) if given in each]
    found = exact or [i for i, e in enumerate(names) if _normalised(given) in map(_normalised, e)]
    if len(found) > 1:
        places = " or ".join(str(i + 1) for i in found)
        raise InputError(f"{len(found)} curves have this label: give its place, {places}", key)
    if not (found or given in map(str, range(1, len(names) + 1))):
        raise InputError(unknown(key, given, listed), key)
    return found[0] if found else int(given) - 1


def _quantity(
    spec: NumberSpec, panel: Panel, curve: Curve, source: str, requests: Sequence[CurveRequest]
) -> str:
    if isinstance(spec.quantity, Derived):
        return spec.quantity.name
    drawn = panel.shown
    if panel.plot == "fields":
        prefix = "conditional_" * bool(curve.uses[0].constants)
        drawn = ["aligned_density" if panel.options["aligned"] else f"{prefix}density"]
    if spec.quantity is None and (len(drawn) == 1 or source == "data"):
        return drawn[0]
    known = drawn[:1] if source == "data" else list(drawn)
    if source == "simulation":
        runs = getattr(requests[0].options, "runs", 0)
        has_runs = "summary" in panel.options or panel.plot == "histogram"
        parts = [*LEVELS, *(f"run{r}" for r in range(runs))] * has_runs
        parts += ["fraction"] * (panel.plot == "histogram")
        known += [summarised(name, part) for name in drawn for part in parts]
    if panel.draws_last_time:
        known += [summarised(name, reason) for name in drawn for reason in NO_VALUE]
    if panel.plot == "flow" and source == "theory":
        axes = [str(panel.options["abscissa"]), *drawn]
        known += [summarised(name, "velocity") for name in axes]
        known += [summarised(n, kind) for n in (*axes, "escape_rate") for kind in FIXED_POINTS]
    if panel.plot != "fields":
        known += [name for request in requests for name in request.quantities]
    if spec.quantity is None:
        raise InputError(f"is required: one of {', '.join(dict.fromkeys(known))}", "quantity")
    if spec.quantity in known or any(request.method == "experiment" for request in requests):
        return spec.quantity
    with errors_under("quantity"):
        return choose("quantity", spec.quantity.replace(" ", ""), dict.fromkeys(known))


def _time(at: float, request: CurveRequest) -> float:
    """Return the time at which to read a number: ``at``, or a simulation's nearest time."""
    times = request.times or getattr(request.options, "t", (at,))
    nearest = min(times, key=lambda t: abs(t - at))
    if request.source != "simulation":
        if not times[0] <= at <= times[-1]:
            raise InputError(f"lies outside the times, {times[0]:g} to {times[-1]:g}", "at")
        return at
    if not math.isclose(nearest, at, abs_tol=0.5 / getattr(request.options, "N", math.inf)):
        cause = "a simulation is measured only at its markers, and the nearest is at"
        raise InputError(f"{cause} {nearest:.12g}; see time.markers", "at")
    return nearest


def _quoted(spec: NumberSpec, panels: Sequence[Panel], requests: Sequence[Requests]) -> Quoted:
    i = _index_of("panel", spec.panel, [[each] for each in letters([p.inset_of for p in panels])])
    panel = panels[i]
    if panel.plot == "matrix" and spec.curve is None:
        number = int(str(panel.options["curve"]))
    else:
        number = _index_of("curve", spec.curve, [(c.name, c.label) for c in panel.curves])
    curve = panel.curves[number]
    has = {use.source for use in curve.uses} | ({"data"} if curve.data else set())
    has |= {"guide"} if curve.guides else set()
    sources = [each for each in ("theory", "simulation", "data", "guide") if each in has]
    source = spec.source or str(panel.options.get("source", sources[0]))
    if source not in sources:
        raise InputError(f"this curve has only {' and '.join(sources)}", "source")
    own = [request for request in requests[i][number] if request.source == source]
    quantity, at = _quantity(spec, panel, curve, source, own), spec.at or ()
    in_plane = (panel.plot == "map" and source != "guide") or "_velocity" in quantity
    if len(at) not in (0, 1 + in_plane):
        raise InputError("should be one number, or [x, y] in a map or for a velocity", "at")
    timed = panel.plot in ("curves", "own") and not panel.options["parametric"]
    if at and timed and source in ("theory", "simulation"):
        at = (_time(at[0], own[0]),)
    digits = spec.digits
    return Quoted(panel=i, curve=number, source=source, quantity=quantity, at=at, digits=digits)


def resolve(
    specs: Mapping[str, NumberSpec], panels: Sequence[Panel], requests: Sequence[Requests]
) -> dict[str, Quoted]:
    """Return where in the figure each number is read. ``requests`` is by panel and curve."""
    found = {}
    for name, spec in specs.items():
        with errors_under("numbers", name):
            if name in TEXTS or not NAME.fullmatch(name):
                cause = "takes letters, digits and _ . + -, and is neither caption nor settings"
                raise InputError(f"a number's name {cause}")
            found[name] = _quoted(spec, panels, requests)
    return found
