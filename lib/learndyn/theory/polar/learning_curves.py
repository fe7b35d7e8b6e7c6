"""A perceptron's learning curves on fresh examples, by integrating its equations of motion."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import xarray as xr
from scipy import integrate, optimize, special

from learndyn.exceptions import FunctionError, SolverError
from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.models.schedules.base import Constant, Spliced
from learndyn.models.schedules.forms import Timeline
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.errors import Students, estimates, teacher_levels
from learndyn.numerics.perceptron.rules import overlap_in_use
from learndyn.theory.polar.equations import LAMBDA, LOG_Q, PolarOde, W
from learndyn.theory.polar.error_estimates import tau_error, with_errors

TINY = 1e-13
"""Replaces a length or an angle of zero, where the equations are singular."""
ALIGNED = math.asinh(1 / TINY)
NEGLECTED = 1e-10
"""The part of the integral of eta that is left out where eta rises from 0 at a singular start."""
TOLERANCE, LOOSER = 1e-11, 100
"""The relative error of a step, and its factor in the second solution that gauges errors."""
MAX_STEPS, RESTART = 50_000, 1000
"""LSODA restarts after RESTART steps, because past a jump it can keep a tiny step for ever."""
USER_RULE_STEP = 0.05
"""The longest step in ln t for a user's learning rule, which may act only briefly."""


def run(model: Perceptron, options: TheoryOptions) -> xr.Dataset:
    """Return the overlaps, E_g, E_p, E_tr and any densities, each with its numerical error."""
    ode, timeline = PolarOde(model), model.timeline.fitted(options.t[-1])
    best = _solution(ode, timeline, options, TOLERANCE)
    ode.since, ode.teacher_error = 0.0, tau_error(model)
    perturbed = _solution(ode, timeline.perturbed(), options, LOOSER * TOLERANCE)
    best.attrs |= overlap_in_use(model)
    return with_errors(model, best, perturbed, LOOSER * TOLERANCE)


def _solution(ode: PolarOde, timeline: Timeline, options: TheoryOptions, rtol: float) -> xr.Dataset:
    model, t, attributes = ode.full_model, np.array(options.t), {}
    timeline = _with_initial_jump(model, timeline, t)
    states, lost_at = _solve(ode, timeline, t, rtol)
    students = ode.students(t, states)
    is_zero = (model.Q0 == 0) & (timeline.eta.integral(0, t) == 0)
    S = np.where(is_zero | (np.abs(states[W]) == ALIGNED), 0, students.S)
    students = replace(students, S=S, R=np.where(is_zero, 0, students.R))
    curves = students.curves()
    if lost_at is not None:
        attributes["lost_at"] = lost_at
        curves["R"] = np.where(t > lost_at, np.nan, curves["R"])
    curves |= estimates(model, t, states[LAMBDA])
    variables = {name: ("t", values) for name, values in curves.items()} | teacher_levels(model, t)
    result = xr.Dataset(variables, coords={"t": t}, attrs=attributes)
    return result if options.x is None else result.merge(_densities(students, options))


def _with_initial_jump(model: Perceptron, timeline: Timeline, t: Array) -> Timeline:
    """Make a rate that rises from 0 begin with a tiny jump, if the student starts with Q = R^2.

    The equations are singular there, and their time scale follows from the rate at that moment.
    """
    eta = timeline.eta
    learnt = eta.integral(0, t)
    if model.S0 or not learnt[-1]:
        return timeline
    first, total = t[learnt > 0][0], learnt[learnt > 0][0]
    if eta.at(0) * first > 1e-3 * total:
        return timeline
    neglected = NEGLECTED * min(total, 1)
    begin = optimize.brentq(
        lambda s: eta.integral(0, s) - neglected, 0, first, xtol=1e-300, maxiter=2000
    )
    begin = min(begin * (1 + 1e-14), math.nextafter(first, 0))  # surely past a jump
    return timeline._replace(eta=Spliced.of([(0, Constant(0.0)), (begin, eta)]))


def first_state(ode: PolarOde, t: Array) -> Array:
    """Return (artanh(rho), ln Q, Lambda, lean) of `equations`, at the time ``ode.since``."""
    model = ode.model
    state = np.array([0, 0, model.assumed_flip(ode.since), model.lean0], dtype=float)
    if model.Q0 > 0:
        aligned = math.copysign(ALIGNED, model.R0)
        state[W] = math.asinh(model.R0 / model.S0) if model.S0 else aligned
        state[LOG_Q] = math.log(model.Q0)
        return state
    # From J = 0, begin with a student far shorter than the steps that follow make it.
    state[LOG_Q] = 2 * math.log(TINY)
    step = math.sqrt(ode.terms(state.tolist())[1]) * TINY
    if step < 1e-6:
        raise FunctionError(f"{model.rule.name} never leaves J = 0; give Q0 > 0", "rule")
    first = (t[t > ode.since] - ode.since).min(initial=1)
    state[LOG_Q] += math.log(min(step * ode.timeline.eta.at(ode.since), 1) ** 2 * first or 1)
    return state


def _solve(ode: PolarOde, timeline: Timeline, t: Array, rtol: float) -> tuple[Array, float | None]:
    """Return the state vectors, (4, len(t)), and the time at which rho fell to 0, or None.

    The solver restarts at each jump and each phase.
    """
    nonzero = ode.model.Q0 > 0
    state = first_state(ode, t) if nonzero else np.array([0, 0, ode.model.assumed_flip(0), 0.0])
    states = np.repeat(state[:, None], len(t), axis=1)
    for since, until, smooth in timeline.between_jumps(t[-1]):
        before, ode.since, ode.timeline = ode.model, since, smooth
        if ode.model is not before and not ode.model.keeps_estimate_of(before):
            state[LAMBDA] = ode.model.assumed_flip(since)
        if not nonzero and not smooth.eta:
            continue
        if ode.model.rule.name == "optimal" and not ode.model.rho_from_Q and state[W] <= 0:
            raise SolverError(f"the optimal rule divides by rho, which is <= 0 at t = {since:g}")
        state, nonzero = state if nonzero else first_state(ode, t), True
        within = (t > ode.since) & (t <= until)
        wanted = np.unique(np.append(t[within], until))
        solved, lost_at = _solve_interval(ode, state, wanted, rtol)
        states[:, within], state = solved[:, : within.sum()], solved[:, -1].copy()
        if lost_at is not None:
            if ode.model.adaptive or ode.model.clusters or until < t[-1]:
                raise SolverError(f"rho reaches 0 at t = {lost_at:.6g}, where the rule is singular")
            return states, lost_at
    return states, None


def _solve_interval(
    ode: PolarOde, state: Array, t: Array, rtol: float
) -> tuple[Array, float | None]:
    """Return the state vectors at times between two jumps, and when rho fell to 0, or None.

    A student parallel to the teacher makes no mistakes. So it stays parallel while its learning
    rule learns only from mistakes, unless the teacher drifts. The equations are singular there, so
    its angle is fixed during that time.
    """
    since, parallel = ode.since, np.empty((len(state), 0))
    if abs(state[W]) == ALIGNED and not (ode.model.drift or _acts_when_aligned(ode, state)):
        until = _acts_when_aligned
        parallel, released, state = _integrate(ode, since, state, t, rtol, until, fix_angle=True)
        if released is None:
            return parallel, None
        since, t = released, t[parallel.shape[1] :]
    # Given the true rho, the optimal rule can drive it to 0 in a finite time, as Q diverges.
    floor = min(1e-5, state[W] / 10)
    singular = ode.model.rule.name == "optimal" and not ode.model.rho_from_Q and ode.timeline.eta
    lost = (lambda ode, state: state[W] < floor) if singular else None
    solved, lost_at, _ = _integrate(ode, since, state, t, rtol, lost, fix_angle=False)
    after_loss = np.repeat([[0], [np.inf], [state[LAMBDA]], [0]], len(t) - solved.shape[1], axis=1)
    return np.hstack([parallel, solved, after_loss]), lost_at


def _acts_when_aligned(ode: PolarOde, state: Array) -> bool:
    """Tell whether the learning rule's mean square step stays above 0 as the angle vanishes."""
    near, nearer = (ode.terms([w, *state[W + 1 :]])[1] for w in (state[W], 3 * state[W]))
    return bool(nearer > 1e-9 * near)


def _integrate(
    ode: PolarOde,
    since: float,
    state: Array,
    t: Array,
    rtol: float,
    ends: Callable[[PolarOde, Array], bool] | None,
    *,
    fix_angle: bool,
) -> tuple[Array, float | None, Array]:
    """Integrate from ``since`` in ln(1 + (t - since)/scale), for the fastest initial time scale.

    A fifth variable makes the solver slow down at each threshold of a user's learning rule in Q or
    rho.

    Returns:
        The states at the times before ``ends`` is true, (4, n); that time or None; the last state.
    """
    model, moving = ode.model, np.array([not fix_angle, 1, 1, 1])
    scale = 1 / max(np.abs(moving * ode(since, state.tolist())).max(), 1)

    def time(tau: float) -> float:
        return since + scale * math.expm1(tau)

    def derivative(tau: float, variables: Array) -> Array:
        state, velocity = variables[:4].tolist(), np.zeros(5)
        velocity[:4] = scale * math.exp(tau) * moving * ode(time(tau), state)
        if ode.features:
            velocity[4] = ode.features.log_distance(math.exp(state[LOG_Q]), math.tanh(state[W]))
        return velocity

    def has_ended(tau: float) -> float:
        return 1 if ends and ends(ode, solver.dense_output()(tau)[:4]) else -1

    taus = np.log1p(np.maximum(t - since, 0) / scale)
    states = np.repeat(state[:, None], len(t), axis=1)
    if not taus[-1]:
        return states, None, state
    # A rule that takes sqrt(Q) for rho needs 1 - Q, and so ln Q, to a relative accuracy.
    atol = rtol * np.array([1e-2, 1e-29 if model.rho_from_Q else 1e-2, 1e-4, 1e-2, 100])
    settings = {"rtol": rtol, "atol": atol, "max_step": USER_RULE_STEP if ode.features else 1}
    tau, variables, done = 0.0, np.append(state, 0), 0
    for step in range(MAX_STEPS):
        if step % RESTART == 0:
            solver = integrate.LSODA(derivative, tau, variables, taus[-1], **settings)
        message = solver.step()
        if solver.status == "failed" or not np.isfinite(solver.y).all():
            raise SolverError(f"the equations of motion could not be solved: {message}")
        ended = ends and ends(ode, solver.y[:4])
        tau = optimize.brentq(has_ended, tau, solver.t, xtol=1e-15) if ended else solver.t
        variables, reached = solver.y, int(np.searchsorted(taus, tau, "right"))
        if reached > done:
            states[:, done:reached], done = solver.dense_output()(taus[done:reached])[:4], reached
        if ended:
            tau = tau * (1 + 1e-12) + 1e-14  # surely past a jump of the rule
            return states[:, :done], time(tau), solver.dense_output()(tau)[:4]
        if solver.status == "finished":
            return states, None, states[:, -1]
    raise SolverError(f"the equations of motion could not be followed past t = {time(tau):.6g}")


def _densities(students: Students, options: TheoryOptions) -> xr.Dataset:
    """Return P(x) and P(x | y, T) on fresh examples, which are Gaussian in each cluster."""

    def gaussian(x: xr.DataArray, deviation: xr.DataArray) -> xr.DataArray:
        return xr.ufuncs.exp(-((x / deviation) ** 2) / 2) / (deviation * math.sqrt(2 * math.pi))

    clusters = students.model.clusters or NO_CLUSTERS
    length, R, S, D = (
        xr.DataArray(students.scaled(part), dims="t")
        for part in (students.length, students.R, students.S, students.D)
    )
    x, shift = xr.DataArray(np.array(options.x), dims="x"), clusters.separation * D
    density = (gaussian(x - shift, length) + gaussian(x + shift, length)) / 2
    result = xr.Dataset({"density": density.transpose("t", "x")}, coords={"x": x})
    if options.y is not None:
        y, b = xr.DataArray(np.array(options.y), dims="y"), clusters.separation * clusters.alignment
        plus, minus = (
            special.expit(2 * side * b * y) * gaussian(x - side * shift - R * (y - side * b), S)
            for side in (1, -1)
        )
        given = (plus + minus).expand_dims(T=[-1, 1]).transpose("t", "x", "y", "T")
        result = result.assign(conditional_density=given).assign_coords(y=y)
    return result
