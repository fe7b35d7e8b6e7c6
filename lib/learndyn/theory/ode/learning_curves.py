"""Learning curves, from the equations for Q, R, w and the biases."""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeTheoryOptions
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import divergence, errors
from learndyn.numerics.committee.averages import ACCURACY
from learndyn.numerics.committee.errors import History
from learndyn.numerics.committee.matching import matched
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.committee.start import start_of
from learndyn.numerics.quadrature.refinement import first_rule
from learndyn.numerics.quadrature.resolution import Rule
from learndyn.theory.ode import error_estimates, stepping, symmetric_starts
from learndyn.theory.ode.error_estimates import Found
from learndyn.theory.ode.state import State
from learndyn.theory.ode.stepping import Course, Precision
from learndyn.theory.ode.system import Flow

ERRORS, OVERLAPS = ["E_g", "E_p", "E_tr", "E_task"], ["Q", "R", "w", "bias"]
VISIBLE = 4e-3
"""The default tolerance of the closed forms, past which a curve is not to be published."""
MOST_SLACK = 100.0
"""A tolerance loosens the steps of the closed forms by up to this, or tiny seeds would be lost."""
FLOOR = 5
"""A result is never taken to be better than this many tolerances of a step."""
MOST_AT_ONCE = 1 << 20
"""Numbers of the bands' overlaps that are held before they are summed."""


def run(model: Committee, options: CommitteeTheoryOptions) -> xr.Dataset:
    """Return the errors and the student at each time, and the error of each, in closed form."""
    course, t = Flow.course(model, _start(model, options)), np.union1d(0, options.t)
    _warn(symmetric_starts.foreseen(course))
    allowed = options.tolerance or VISIBLE
    for slack in sorted({min((options.tolerance or 0) / 1e-8, MOST_SLACK) or 1.0, 1.0})[::-1]:
        found, control = (
            _found(model, course, *_follow(model, course, t, precision), options.match, slack)
            for precision in (Precision(slack), Precision(slack).coarser())
        )
        error = error_estimates.relative_error(found, [control], ERRORS + OVERLAPS)
        if error <= allowed:
            break
    result = error_estimates.with_errors(found, [control], [*ERRORS, *OVERLAPS, "eta"])
    if error > allowed:
        _warn(
            f"rounding errors decide the curve: they may move it by {error:.2g} of its largest "
            f"value, and the tolerance is {allowed:g}. Use a larger perturbation"
        )
    return result.sel(t=list(options.t))


def quadrature(model: Committee, options: CommitteeTheoryOptions) -> xr.Dataset:
    """Return the same by quadrature."""
    start, t = _start(model, options), np.union1d(0, options.t)  # errors are relative to t = 0 too
    foreseen = symmetric_starts.foreseen(Flow.course(model, start, first_rule(model)))
    _warn(foreseen)

    def compute(rule: Rule) -> Found:
        course = Flow.course(model, start, rule)
        history, caution = _follow(model, course, t, stepping.FINEST)
        caution = caution or ("" if foreseen else symmetric_starts.seen(model, history))
        return _found(model, course, history, caution, options.match)

    names = " ".join(ERRORS + OVERLAPS)
    return error_estimates.by_quadrature(model, compute, names, options.tolerance).sel(
        t=list(options.t)
    )


def _warn(message: str) -> None:
    if message:
        warnings.warn(message, stacklevel=3)


def _start(model: Committee, options: CommitteeTheoryOptions) -> State:
    state = State.first(model)
    if options.from_run is None or options.N is None:
        return state
    return state._replace(c=start_of(model, options.N, options.seed, options.from_run).gram())


def _found(
    model: Committee, course: Course, history: History, caution: str, match: bool, slack: float = 1
) -> Found:
    """Return the variables of one solution, with the scale of each."""
    values, scales = errors.errors(model, history, course[0][1].rule)
    ordered = matched(model, history.overlaps) if match else history.overlaps
    variables = errors.variables(values, "t") | ordered.variables(model, "t")
    scales |= ordered.scales(np.array(model.teacher_overlaps))._asdict()
    floor = FLOOR * slack * stepping.tolerance(course, history.t[-1])
    if any(flow.model.local for _, flow in course):
        # That rate is a ratio of two numbers of the order of E_g. It is set to 0 once E_g is lost,
        # which leaves the overlaps short of the solution by the root of that.
        floor, resolved = max(floor, ACCURACY), values["E_g"] > ACCURACY * scales["E_g"]
        variables["eta"] = "t", (eta := errors.rates(model, history, resolved))
        scales["eta"] = eta * scales["E_g"] / np.where(resolved, values["E_g"], 1)
        for name in "Q", "R":
            scales[name][~resolved] *= 10 / floor**0.5
    data = xr.Dataset(variables, coords={"t": history.t})
    return Found(data, history.C, history.overlaps.bias, caution, floor, scales)


def _follow(
    model: Committee, course: Course, t: Array, precision: Precision
) -> tuple[History, str]:
    """Return the student at each time, and a warning if it ends suspiciously large."""
    first, beta, suspicion = course[0][1], model.fraction, ""
    reached = beta * np.round(t / beta) if beta else t
    most = max(MOST_AT_ONCE // first.state(first.start).c.size, 1)

    def points() -> Iterator[tuple[Flow, int, Array]]:
        """Yield y at a few times, with its flow and the place of the first."""
        nonlocal suspicion
        if count := int(reached.searchsorted(0, side="right")):
            yield first, 0, np.tile(first.start, (count, 1))
        for step, growth in stepping.steps(course, reached[-1], precision):
            if count < (stop := int(reached.searchsorted(step.t, side="right"))):
                path = step.path()
                for place in range(count, stop, most):
                    yield step.flow, place, path(reached[place : min(place + most, stop)]).T
            count = stop
            if growth <= divergence.WARNING_GROWTH:
                suspicion = ""
            elif not suspicion:
                suspicion = divergence.warning(step.flow.model, step.t, "the theory")

    phase = np.searchsorted([since for since, _ in course], t, side="right") - 1
    values = np.array([flow.world.bands[0] for _, flow in course])
    parts, done = [], 0
    for (flow, _), group in itertools.groupby(points(), lambda each: (each[0], each[1] // most)):
        y = np.concatenate([y for _, _, y in group])
        state, done = flow.state(y), done + len(y)
        if not flow.is_real(y, 1e-4):
            raise stepping.unreal(t[done - 1])
        parts.append((*state.overlaps, state.covariance(values[phase[done - len(y) : done]])))
    *overlaps, C = map(np.concatenate, zip(*parts, strict=True))
    return History(t, Overlaps(*overlaps), C), suspicion
