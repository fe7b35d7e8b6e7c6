"""Integrating the equations accurately enough to follow a perturbation of 1e-12.

The default method is explicit, since implicit ones damp a growing mode below their tolerance.
So small a perturbation also loses most of its digits once the overlaps are of order 1. At first,
therefore, two solutions are computed: one without the perturbation, and one with it magnified.
While they differ little, the true solution is a linear interpolation between them.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import integrate

from learndyn.exceptions import SolverError
from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.closed_forms import ClosedForms
from learndyn.numerics.field_model import divergence
from learndyn.numerics.progress import Progress
from learndyn.numerics.quadrature.nodes import SCRAMBLINGS
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.numerics.timeline import first_step, in_batches
from learndyn.theory.ode import stiff
from learndyn.theory.ode.system import OdeSystem

MAX_STEPS_PER_TIME = 10_000
MAGNIFIED, MAX_LINEAR = 1e-9, 1e-5
"""A perturbation below MAGNIFIED is scaled up to that size, until it grows to MAX_LINEAR.

Both are relative to the units' lengths. They grow with the tolerance, so that the error estimate
covers them too.
"""
SHORT_UNIT = 1e-6
SMALL_CHANGE = 1e-4
"""If a step changes no overlap by more than this, its length is limited only by stability."""
CONTROL_FACTOR = 30
"""How much looser the tolerance is in the second solution, which gives the error estimate."""


class Step(NamedTuple):
    """One ODE step from the time ``start`` to ``t``. Interpolate before taking the next step."""

    ode: OdeSystem
    start: float
    t: float
    y: Array
    interpolate: Callable[[Any], Array]
    """Returns y at a time within the step, or (entries, times) at an array of times."""


def tolerance(odes: list[OdeSystem], end: float) -> float:
    """Return the default error allowed in a step, relative to the size of an overlap."""
    needed = max(ode.averager.tolerance for ode in odes)
    return max(needed, stiff.TOLERANCE * stiff.is_suitable(odes, end))


def steps(
    odes: list[OdeSystem], end: float, factor: float = 1.0, control: bool = False
) -> Iterator[tuple[Step, float]]:
    """Yield each ODE step in all phases of training, and the student's size over `usual_size`.

    ``factor`` multiplies the tolerance. With ``control``, the tolerance is looser still and the
    start is shifted by a rounding error. The difference from the ordinary solution then bounds that
    solution's error.
    """
    usual = max(divergence.usual_size(ode.model) for ode in odes)
    with closing(Progress(end, " time units", _title(odes[0].rule, control))) as progress:
        for step in _all_steps(odes, end, factor * (CONTROL_FACTOR if control else 1), control):
            growth = step.ode.size(step.y) / usual
            if not growth <= divergence.DIVERGED_GROWTH:
                raise divergence.failure(step.ode.model, step.t, "the theory")
            if growth > 1 and not step.ode.is_physical(step.y, 1e-4):
                raise unphysical(step.t)
            progress.add(min(step.t, end) - step.start)
            yield step, growth


def _title(rule: QuadratureRule | None, control: bool) -> str:
    """Return the title of a progress bar, which tells the solutions of one model apart."""
    if rule is None:
        return "estimating the error" if control else "solving"
    part = "" if rule.scrambling is None else f", set {rule.scrambling + 1} of {SCRAMBLINGS}"
    return f"solving with quadrature level {rule.level}{part}"


def _smooth_intervals(odes: list[OdeSystem], end: float) -> Iterator[tuple[OdeSystem, float]]:
    """Yield the system and the end time of each interval in which no parameter jumps."""
    for ode in odes:
        beta, (since, stop) = ode.model.fraction, ode.model.interval
        stages = [(each.model.interval[0], each.model) for each in odes]
        whole = in_batches(stages, end, beta) if beta else ode.model.timeline.fitted(min(stop, end))
        for _, until, timeline in whole.between_jumps(min(stop, end)):
            if until > since:
                last = beta * first_step(until, 0, 1 / beta) if beta else until
                yield ode.with_timeline(timeline), last


def _all_steps(odes: list[OdeSystem], end: float, factor: float, control: bool) -> Iterator[Step]:
    """Yield the ODE steps. While a perturbation is tiny, each interpolates two solutions."""
    t, previous = 0.0, odes[0]
    y, implicit = previous.start, stiff.is_suitable(odes, end)
    coarseness = (previous.averager.tolerance * factor / ClosedForms.tolerance) ** 0.25
    relative = np.abs(y) / previous.scales(y)
    tiny = np.where(relative < MAGNIFIED, y, 0)
    weight = 0 if implicit else relative[tiny != 0].max(initial=0) / (MAGNIFIED * coarseness)
    rows = np.array([y - tiny, y - tiny + tiny / weight] if weight else [y])

    def mixed(pair: Array) -> Array:
        without, magnified = np.split(pair, 2)
        return without + weight * (magnified - without)

    for ode, until in _smooth_intervals(odes, end):
        rows, previous = ode.converted(previous, rows), ode
        if len(rows) == 2 and t < until:
            for step in _advance(ode, t, rows, until, factor, control, implicit):
                t, rows, y = step.t, step.y.reshape(2, -1), mixed(step.y)
                yield Step(ode, step.start, t, y, lambda t: mixed(step.interpolate(t)))  # noqa: B023
                limit = MAX_LINEAR * coarseness * ode.scales(rows[0])
                if np.any(np.abs(rows[1] - rows[0]) > limit):
                    rows = y[None]
                    break
        if t < until:
            for step in _advance(ode, t, rows, until, factor, control, implicit):
                yield step
            t, rows = step.t, step.y[None]


def _advance(
    ode: OdeSystem, t: float, rows: Array, end: float, factor: float, control: bool, implicit: bool
) -> Iterator[Step]:
    """Yield the ODE steps from t to ``end`` of one or two vectors y, the rows of ``rows``.

    The absolute tolerances are relative to the units' lengths, and the solver restarts whenever
    those have changed much. So a student of length 1e-15 is solved as accurately as one of length
    1.
    """

    def both(t: float, pair: Array) -> Array:
        return ode(t, pair.reshape(2, -1)).ravel()

    f, y, count = ode if len(rows) == 1 else both, rows.ravel(), rows.shape[1]
    if control:
        pattern = np.cos(2.4 * np.arange(len(y)))  # differs between any two overlaps
        sizes = np.tile(ode.scales(rows[0]), len(rows))
        y = y + 2e-15 * pattern * np.where(sizes == 1, np.abs(y), np.maximum(np.abs(y), sizes))
    if beta := ode.model.fraction:
        for n in range(round(t / beta), round(end / beta)):
            with np.errstate(all="ignore"):
                before, y = y, y + beta * f(beta * n, y)
            times = beta * n, beta * (n + 1)
            yield Step(ode, *times, y, partial(_straight_line, *times, before, y))
        return
    averager, p = ode.averager, ode.parameters.at(t)
    rtol = max(averager.tolerance, stiff.TOLERANCE * implicit) * factor
    fastest = max(p.eta, p.gamma, p.eta_w, p.gamma_w, p.eta_bias) * ode.eigenvalues.max()
    first = (1e-3 if averager.exact else 0.1) / (1 + fastest)
    method = integrate.DOP853 if averager.exact or averager.smooth else integrate.RK45
    while t < end:
        first, now = min(first, end - t), y[:count]
        scales = sizes = ode.scales(now)
        if sizes.min() < SHORT_UNIT:  # it may grow by many decades within the first step
            scales = sizes = np.fmax(sizes, ode.scales(now + first * ode(t + first / 2, now)))
        if scales.min() < 1e-2:
            scales = np.fmax(scales, _rounding_noise(ode, t, now) / (rtol * (1 + fastest)))
        if implicit:
            solver = stiff.solver(ode, t, y, end, rtol, scales)
        else:
            atol = rtol * np.tile(scales, len(rows))
            solver = method(f, t, y, end, rtol=rtol, atol=atol, first_step=first)
        for number, step in enumerate(_solver_steps(ode, solver, len(y), scales.max())):
            yield step
            if number % 8 == 0 and np.abs(np.log(ode.scales(step.y[:count]) / sizes)).max() > 5:
                break
        t, y, first = step.t, step.y, step.t - step.start


def _rounding_noise(ode: OdeSystem, t: float, y: Array) -> Array:
    """Return the rounding noise in each derivative, which limits the accuracy of a short unit."""
    patterns = np.cos(np.outer([1.1, 2.4, 3.7], np.arange(1, len(y) + 1)))
    return np.ptp([ode(t, y * (1 + 4e-15 * pattern)) for pattern in patterns], axis=0)


def _straight_line(start: float, end: float, before: Array, after: Array, t: Any) -> Array:
    part = (np.asarray(t) - start) / (end - start)
    return np.multiply.outer(before, 1 - part) + np.multiply.outer(after, part)


def _solver_steps(ode: OdeSystem, solver: Any, size: int, scale: float) -> Iterator[Step]:
    """Run a SciPy solver, and yield the first ``size`` unknowns after each step."""
    dense: Any = None  # computed at most once for each step, and only if it is needed

    def dense_output() -> Any:
        precise = ode.averager.exact and isinstance(solver, integrate.DOP853)
        if not precise or np.abs(solver.y - y).max() > SMALL_CHANGE * scale:
            return solver.dense_output()
        # Interpolating so long a step errs by 100 tolerances, which would show in the tail of E_g.
        span, part = (solver.t_old, solver.t), solver.step_size / 3
        options = {"rtol": solver.rtol, "atol": solver.atol, "first_step": part, "max_step": part}
        with np.errstate(all="ignore"):
            again = integrate.solve_ivp(solver.fun, span, y, "DOP853", dense_output=True, **options)
        if not again.success:
            raise _step_failure(ode.model, again.t[-1])
        return again.sol

    def interpolate(t: Any) -> Array:
        nonlocal dense
        dense = dense or dense_output()
        return dense(t)[:size]

    count, allowed = 0, MAX_STEPS_PER_TIME * math.ceil(ode.eigenvalues.max())
    while solver.status == "running":
        count, y, dense = count + 1, solver.y, None
        if count > allowed * (1 + solver.t):
            raise SolverError(
                f"the equations change too fast to follow: {count} steps reach only "
                f"t = {solver.t:.3g}. The run may be diverging; lower the rates or the noise"
            )
        with np.errstate(all="ignore"):  # a trial step may overshoot, and is then repeated
            solver.step()
        if solver.status == "failed":
            growth = ode.size(solver.y[: len(ode.start)]) / divergence.usual_size(ode.model)
            if (
                growth > divergence.WARNING_GROWTH and not ode.model.preconditioned
            ):  # in finite time
                raise divergence.failure(ode.model, solver.t, "the theory", growth)
            raise _step_failure(ode.model, solver.t)
        yield Step(ode, solver.t_old, solver.t, solver.y[:size], interpolate)


def _step_failure(model: FieldModel, t: float) -> SolverError:
    if model.local:
        return divergence.no_local_rate(t, "the theory")
    if model.preconditioned:
        return SolverError(
            f"at t = {t:.4g} the Fisher matrix is too nearly singular to follow natural gradient. "
            "Lower the rate, or start the units further apart"
        )
    return unphysical(t)


def unphysical(t: float) -> SolverError:
    return SolverError(
        f"by t = {t:.4g} the equations reached overlaps that no vectors have. This happens to "
        "equal student units if the perturbation is lost in rounding, or has no part along the "
        "unstable mode: use a larger perturbation, or a less symmetric Q0"
    )
