"""Following the flow accurately enough for a seed of 1e-12.

The method is explicit, since implicit ones damp a growing mode that lies below their tolerance.
Such a seed also loses most of its digits once the overlaps are of order 1. So at first two runs
are made, one without it and one with it magnified, and the true run is interpolated between them.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import integrate

from learndyn.components.arrays import Array
from learndyn.components.committee import divergence
from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.theory.committee.flow import Flow

TOLERANCE = 1e-13
PATIENCE = 10_000
"""The most steps for each unit of time."""
MAGNIFIED, LINEAR = 1e-9, 1e-5
"""A smaller seed is magnified to the first, until it has grown to the second."""
QUIET = 1e-4
"""A step that moves no overlap by more is as long as stability allows."""


class Step(NamedTuple):
    """One step of the solver. It is only valid until the next is taken."""

    start: float
    t: float
    y: Array
    path: Callable[[], Callable[[Any], Array]]
    """Makes the function that gives y at times within the step."""


def steps(flow: Flow, end: float, *, control: bool = False) -> Iterator[tuple[Step, float]]:
    """Yield each step, and the student's size after it as a multiple of the usual.

    The ``control`` takes other steps, from a start moved by a rounding error. Where it differs
    from the true run, neither can be trusted.
    """
    usual = divergence.usual_size(flow.model)
    for step in _both_stages(flow, end, control):
        growth = flow.size(step.y) / usual
        if growth > divergence.LOST:
            raise divergence.failure(flow.model, step.t, "the theory")
        if growth > 1 and not flow.is_real(step.y, 1e-4):
            raise unreal(step.t)
        yield step, growth


def _both_stages(flow: Flow, end: float, control: bool) -> Iterator[Step]:
    t, y, n = 0.0, flow.start, len(flow.start)
    first = 1e-3 / (1 + max(rate.at(0) for rate in flow.model.timeline))

    def across_jumps(f: Callable[[float, Array], Array], t: float, y: Array) -> Iterator[Step]:
        for _, until, smooth in flow.model.timeline.spans(end):
            flow.timeline = smooth
            for step in _integrate(flow.model, f, t, y, until, first, control) if t < until else ():
                t, y = step.t, step.y
                yield step

    seed = np.where(np.abs(y) < MAGNIFIED, y, 0)
    if share := np.abs(seed).max() / MAGNIFIED:

        def both(t: float, pair: Array) -> Array:
            return np.concatenate([flow(t, pair[:n]), flow(t, pair[n:])])

        def between(pair: Array) -> Array:
            return pair[:n] + share * (pair[n:] - pair[:n])

        def through(path: Callable[[Any], Array]) -> Callable[[Any], Array]:
            return lambda t: between(path(t))

        pair = np.concatenate([y - seed, y - seed + seed / share])
        for step in across_jumps(both, t, pair):
            t, y = step.t, between(step.y)
            yield Step(step.start, t, y, lambda step=step: through(step.path()))  # type: ignore[misc]
            if np.abs(step.y[n:] - step.y[:n]).max() > LINEAR:
                break
    yield from across_jumps(flow, t, y)


def _integrate(
    model: Committee,
    f: Callable[[float, Array], Array],
    t: float,
    y: Array,
    end: float,
    first: float,
    control: bool,
) -> Iterator[Step]:
    tolerance = TOLERANCE
    if control:
        pattern = np.cos(2.4 * np.arange(len(y)))  # moves no two overlaps alike
        y, tolerance = y + 2e-15 * pattern * np.maximum(np.abs(y), 1), 30 * TOLERANCE
    first = min(first, end - t)
    solver = integrate.DOP853(f, t, y, end, rtol=tolerance, atol=tolerance, first_step=first)

    def path() -> Callable[[Any], Array]:
        if np.abs(solver.y - y).max() > QUIET:
            return solver.dense_output()
        # Interpolating so long a step errs by 100 tolerances, which would show in the tail of E_g.
        span, part = (solver.t_old, solver.t), solver.step_size / 3
        options = {"rtol": tolerance, "atol": tolerance, "first_step": part, "max_step": part}
        with np.errstate(all="ignore"):
            again = integrate.solve_ivp(f, span, y, "DOP853", dense_output=True, **options)
        if not again.success:
            raise _dead_end(model, again.t[-1])
        return again.sol

    count = 0
    while solver.status == "running":
        count, y = count + 1, solver.y
        if count > PATIENCE * (1 + solver.t):
            raise SolverError(
                f"the equations change too fast to follow: {count} steps reach only "
                f"t = {solver.t:.3g}. The run may be diverging; lower the rates or the noise"
            )
        with np.errstate(all="ignore"):  # a trial step may overshoot, and is then repeated
            solver.step()
        if solver.status == "failed":
            raise _dead_end(model, solver.t)
        yield Step(solver.t_old, solver.t, solver.y, path)


def _dead_end(model: Committee, t: float) -> SolverError:
    if model.local:
        return divergence.no_rate(t, "the theory")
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
