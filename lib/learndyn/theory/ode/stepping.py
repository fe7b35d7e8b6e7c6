"""Following the flow accurately enough for a seed of 1e-12.

The method is explicit, since implicit ones damp a growing mode that lies below their tolerance.
Such a seed also loses most of its digits once the overlaps are of order 1. So at first two runs
are made, one without it and one with it magnified, and the true run is interpolated between them.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from scipy import integrate

from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import divergence
from learndyn.numerics.committee.averages import ClosedForms
from learndyn.numerics.progress import Progress
from learndyn.numerics.timeline import first_step
from learndyn.theory.ode import stiff
from learndyn.theory.ode.system import Flow

PATIENCE = 10_000
"""The most steps for each unit of time."""
MAGNIFIED, LINEAR = 1e-9, 1e-5
"""A smaller seed is magnified to the first, until it has grown to the second. Both are relative
to the units' lengths, and grow with the tolerance, so that a coarser run shows their effect too."""
SHORT = 1e-6
QUIET = 1e-4
"""A step that moves no overlap by more is as long as stability allows."""

Course = list[tuple[float, Flow]]
Path = Callable[[Any], Array]


class Step(NamedTuple):
    """One step of the solver. It is only valid until the next is taken."""

    flow: Flow
    start: float
    t: float
    y: Array
    path: Callable[[], Path]
    """Makes the function that gives y at times within the step."""


class Precision(NamedTuple):
    """How closely to follow the equations."""

    slack: float = 1.0
    """The factor on the tolerance of a step."""
    control: bool = False
    """Whether to start a rounding error away, to see if that matters."""

    def coarser(self) -> "Precision":
        """Return that of a second run, whose gap to the first bounds the error of the first."""
        return Precision(30 * self.slack, True)


FINEST = Precision()


def tolerance(course: Course, end: float) -> float:
    """Return the error that a step may make without slack, relative to the size of an overlap."""
    own = max(flow.means.tolerance for _, flow in course)
    return max(own, stiff.TOLERANCE * stiff.suits(course, end))


def steps(
    course: Course, end: float, precision: Precision = FINEST
) -> Iterator[tuple[Step, float]]:
    """Yield each step, and the student's size after it as a multiple of the usual."""
    usual = max(divergence.usual_size(flow.model) for _, flow in course)
    with closing(Progress(end, " time units", "solving")) as progress:
        for step in _both_stages(course, end, precision):
            growth = step.flow.size(step.y) / usual
            if not growth <= divergence.DIVERGED_GROWTH:
                raise divergence.failure(step.flow.model, step.t, "the theory")
            if growth > 1 and not step.flow.is_real(step.y, 1e-4):
                raise unreal(step.t)
            progress.add(min(step.t, end) - step.start)
            yield step, growth


def _spans(course: Course, end: float) -> Iterator[tuple[Flow, float]]:
    """Yield the flow of each stretch without a jump, with its rates set, and that stretch's end."""
    for (since, flow), stop in zip(course, [*(t for t, _ in course[1:]), end], strict=True):
        beta = flow.model.fraction
        for _, until, smooth in flow.model.timeline.spans(min(stop, end)):
            if until > since:
                flow.timeline = smooth
                yield flow, beta * first_step(until, 0, 1 / beta) if beta else until


def _both_stages(course: Course, end: float, precision: Precision) -> Iterator[Step]:
    t, last = 0.0, course[0][1]
    y, implicit = last.start, stiff.suits(course, end)
    coarseness = (last.means.tolerance * precision.slack / ClosedForms.tolerance) ** 0.25
    relative = np.abs(y) / last.scales(y)
    seed = np.where(relative < MAGNIFIED, y, 0)
    share = 0 if implicit else relative[seed != 0].max(initial=0) / (MAGNIFIED * coarseness)
    runs = np.array([y - seed, y - seed + seed / share] if share else [y])

    def between(pair: Array) -> Array:
        without, magnified = np.split(pair, 2)
        return without + share * (magnified - without)

    def through(path: Path) -> Path:
        return lambda t: between(path(t))

    for flow, until in _spans(course, end):
        runs, last = flow.carried(last, runs), flow
        if len(runs) == 2 and t < until:
            for step in _advance(flow, t, runs, until, precision, implicit):
                t, runs = step.t, step.y.reshape(2, -1)
                yield step._replace(y=between(step.y), path=lambda step=step: through(step.path()))  # type: ignore[misc]
                if np.any(np.abs(runs[1] - runs[0]) > LINEAR * coarseness * flow.scales(runs[0])):
                    runs = between(step.y)[None]
                    break
        if t < until:
            for step in _advance(flow, t, runs, until, precision, implicit):
                yield step
            t, runs = step.t, step.y[None]


def _advance(
    flow: Flow, t: float, runs: Array, end: float, precision: Precision, implicit: bool
) -> Iterator[Step]:
    """Follow one run, or two as one vector.

    The absolute tolerances are relative to the units' lengths. So the solver starts again whenever
    these have changed much, and a student of length 1e-15 is followed as closely as one of 1.
    """

    def both(t: float, pair: Array) -> Array:
        return np.concatenate([flow(t, y) for y in pair.reshape(2, -1)])

    f, y, count = flow if len(runs) == 1 else both, runs.ravel(), runs.shape[1]
    if precision.control:
        pattern = np.cos(2.4 * np.arange(len(y)))  # moves no two overlaps alike
        sizes = np.tile(flow.scales(runs[0]), len(runs))
        y = y + 2e-15 * pattern * np.where(sizes == 1, np.abs(y), np.maximum(np.abs(y), sizes))
    if flow.model.fraction:
        yield from _updates(flow, f, t, y, end)
        return
    rtol = max(flow.means.tolerance, stiff.TOLERANCE * implicit) * precision.slack
    fastest = max(rate.at(t) for rate in flow.timeline) * flow.world.bands[0].max()
    first = (1e-3 if flow.means.exact else 0.1) / (1 + fastest)
    method = integrate.DOP853 if flow.means.exact or flow.means.smooth else integrate.RK45
    while t < end:
        first, now = min(first, end - t), y[:count]
        scales = sizes = flow.scales(now)
        if sizes.min() < SHORT:  # it may grow by many decades within the first step
            scales = sizes = np.fmax(sizes, flow.scales(now + first * flow(t + first / 2, now)))
        if scales.min() < 1e-2:
            scales = np.fmax(scales, _rounding(flow, t, now) / (rtol * (1 + fastest)))
        if implicit:
            solver = stiff.solver(flow, t, y, end, rtol, scales)
        else:
            atol = rtol * np.tile(scales, len(runs))
            solver = method(f, t, y, end, rtol=rtol, atol=atol, first_step=first)
        for number, step in enumerate(_integrate(flow, solver, len(y), scales.max())):
            yield step
            if number % 8 == 0 and np.abs(np.log(flow.scales(step.y[:count]) / sizes)).max() > 5:
                break
        t, y, first = step.t, step.y, step.t - step.start


def _rounding(flow: Flow, t: float, y: Array) -> Array:
    """Return the rounding noise in each derivative, which limits the accuracy of a short unit."""
    patterns = np.cos(np.outer([1.1, 2.4, 3.7], np.arange(1, len(y) + 1)))
    return np.ptp([flow(t, y * (1 + 4e-15 * pattern)) for pattern in patterns], axis=0)


def _updates(
    flow: Flow, f: Callable[[float, Array], Array], t: float, y: Array, end: float
) -> Iterator[Step]:
    """Take batches that are a fraction of N. Their paths are straight."""
    beta = flow.model.fraction
    for n in range(round(t / beta), round(end / beta)):

        def line(t: Any, start: float = beta * n, before: Array = y) -> Array:
            part = (np.asarray(t) - start) / (beta * (n + 1) - start)  # noqa: B023
            return np.multiply.outer(before, 1 - part) + np.multiply.outer(y, part)  # noqa: B023

        with np.errstate(all="ignore"):
            y = y + beta * f(beta * n, y)
        yield Step(flow, beta * n, beta * (n + 1), y, lambda line=line: line)  # type: ignore[misc]


def _integrate(flow: Flow, solver: Any, size: int, scale: float) -> Iterator[Step]:
    def path() -> Path:
        refined = flow.means.exact and isinstance(solver, integrate.DOP853)
        if not refined or np.abs(solver.y - y).max() > QUIET * scale:
            dense = solver.dense_output()
            return lambda t: dense(t)[:size]
        # Interpolating so long a step errs by 100 tolerances, which would show in the tail of E_g.
        span, part = (solver.t_old, solver.t), solver.step_size / 3
        options = {"rtol": solver.rtol, "atol": solver.atol, "first_step": part, "max_step": part}
        with np.errstate(all="ignore"):
            again = integrate.solve_ivp(solver.fun, span, y, "DOP853", dense_output=True, **options)
        if not again.success:
            raise _dead_end(flow.model, again.t[-1])
        return again.sol

    count, pace = 0, PATIENCE * math.ceil(flow.world.bands[0].max())
    while solver.status == "running":
        count, y = count + 1, solver.y
        if count > pace * (1 + solver.t):
            raise SolverError(
                f"the equations change too fast to follow: {count} steps reach only "
                f"t = {solver.t:.3g}. The run may be diverging; lower the rates or the noise"
            )
        with np.errstate(all="ignore"):  # a trial step may overshoot, and is then repeated
            solver.step()
        if solver.status == "failed":
            raise _dead_end(flow.model, solver.t)
        yield Step(flow, solver.t_old, solver.t, solver.y[:size], path)


def _dead_end(model: Committee, t: float) -> SolverError:
    if model.local:
        return divergence.no_local_rate(t, "the theory")
    if model.natural:
        return SolverError(
            f"at t = {t:.4g} the Fisher matrix is too nearly singular to follow natural gradient. "
            "Lower the rate, or start the units further apart"
        )
    return unreal(t)


def unreal(t: float) -> SolverError:
    return SolverError(
        f"by t = {t:.4g} the equations reached overlaps that no vectors have. Equal students do "
        "this if their seed is lost in rounding, or misses the mode of escape: use a larger "
        "perturbation, or a less symmetric Q0"
    )
