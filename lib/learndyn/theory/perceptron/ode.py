"""Learning from fresh examples with any rule: the order parameters' differential equations."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from scipy import integrate, special

from learndyn.core.arrays import Array
from learndyn.core.fresh import Students, teacher_levels
from learndyn.core.rules import overlap_in_use
from learndyn.exceptions import RuleError, SolverError
from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.theory.perceptron.flow import LAMBDA, LOG_Q, Flow, W

TINY = 1e-13
"""Stands for a length or an angle of zero, where the equations are singular."""
ALIGNED = math.asinh(1 / TINY)
MAX_EVALUATIONS = 100_000


def run(model: Perceptron, options: TheoryOptions) -> xr.Dataset:
    """Return the order parameters, the errors and, if asked, the densities."""
    attributes: dict[str, Any] = overlap_in_use(model)
    flow, t = Flow(model), np.array(options.t)
    states, lost_at = _follow(flow, t)
    students = flow.students(t, states)
    unborn = (model.Q0 == 0) & ((t == 0) | (flow.eta.initial == 0))
    S = np.where(unborn | (np.abs(states[W]) == ALIGNED), 0, students.S)
    students = replace(students, S=S, R=np.where(unborn, 0, students.R))
    curves = students.curves()
    if lost_at is not None:
        attributes["lost_at"] = lost_at
        curves["R"] = np.where(t > lost_at, np.nan, curves["R"])
    if model.adaptive:
        curves["Lambda"] = states[LAMBDA]
    variables = {name: ("t", values) for name, values in curves.items()} | teacher_levels(model, t)
    result = xr.Dataset(variables, coords={"t": t}, attrs=attributes)
    return result if options.x is None else result.merge(_densities(students, options))


def _start(flow: Flow, t: Array) -> Array:
    model = flow.model
    state = np.array([0, 0, model.assumed_flip(0), model.lean0], dtype=float)
    if model.Q0 > 0:
        aligned = math.copysign(ALIGNED, model.R0)
        state[W] = math.asinh(model.R0 / model.S0) if model.S0 else aligned
        state[LOG_Q] = math.log(model.Q0)
        return state
    # From J = 0, begin with a student far shorter than the steps that follow make it.
    state[LOG_Q] = 2 * math.log(TINY)
    step = math.sqrt(flow.terms(state.tolist())[1]) * TINY
    if step < 1e-6:
        raise RuleError(f"{model.rule.name} never leaves J = 0; give Q0 > 0", "rule")
    first = min(t[t > 0].min(initial=1), 1)
    state[LOG_Q] += math.log(min(step * flow.eta.initial, 1) ** 2 * first or 1)
    return state


def _follow(flow: Flow, t: Array) -> tuple[Array, float | None]:
    """Return the state at each time, and the time at which the teacher was lost, if it was.

    The solver starts again wherever the noise level jumps.
    """
    state = _start(flow, t)
    states = np.repeat(state[:, None], len(t), axis=1)
    starts = [since for since, _ in flow.model.teacher.steps if since < t[-1]]
    for flow.since, until in zip(starts, [*starts[1:], t[-1]], strict=False):
        within = (t > flow.since) & (t <= until)
        wanted = np.unique(np.append(t[within], until))
        found, lost_at = _stretch(flow, state, wanted)
        states[:, within], state = found[:, : within.sum()], found[:, -1]
        if lost_at is not None:
            if flow.model.adaptive or flow.model.clusters or until < t[-1]:
                raise SolverError(f"rho reaches 0 at t = {lost_at:.6g}, where the rule is singular")
            return states, lost_at
    return states, None


def _stretch(flow: Flow, state: Array, t: Array) -> tuple[Array, float | None]:
    """Integrate in the logarithm of time, counted from the fastest scale at the start."""
    model, moving = flow.model, np.ones(4)
    if (
        abs(state[W]) == ALIGNED
        and flow.terms(state.tolist())[1] * math.exp(min(state[LOG_Q], 0)) < 1e-11
    ):
        moving[W] = 0  # a rule that only learns from mistakes makes none
    scale = 1 / max(np.abs(moving * flow(flow.since, state.tolist())).max(), 1)
    evaluations = 0

    def change(tau: float, state: Array) -> Array:
        nonlocal evaluations
        evaluations += 1
        now = flow.since + scale * math.expm1(tau)
        if evaluations > MAX_EVALUATIONS:
            raise SolverError(f"the equations of motion could not be followed past t = {now:.6g}")
        return scale * math.exp(tau) * moving * flow(now, state.tolist())

    # Told the true rho, the optimal rule can drive it to 0 in a finite time, as Q diverges.
    floor = min(1e-5, state[W] / 10)

    def lost(tau: float, state: Array) -> float:
        return state[W] - floor

    lost.terminal = True  # type: ignore[attr-defined]
    singular = model.rule.name == "optimal" and not model.blind
    tau, inverse = np.unique(np.log1p((t - flow.since) / scale), return_inverse=True)
    # A rule that takes sqrt(Q) for rho needs 1 - Q, and so ln Q, to a relative accuracy.
    atol = [1e-13, 1e-40 if model.blind else 1e-13, 1e-15, 1e-13]
    solution = integrate.solve_ivp(
        change,
        (0, tau[-1]),
        state,
        "LSODA",
        tau,
        events=lost if singular else None,
        rtol=1e-11,
        atol=atol,
        max_step=1,
    )
    if not solution.success or not np.isfinite(solution.y).all():
        raise SolverError(f"the equations of motion could not be solved: {solution.message}")
    states = np.repeat([[0], [np.inf], [state[LAMBDA]], [0]], len(tau), axis=1)
    states[:, : len(solution.t)] = solution.y
    stopped = solution.status == 1
    lost_at = flow.since + scale * math.expm1(solution.t_events[0][0]) if stopped else None
    return states[:, inverse], lost_at


def _densities(students: Students, options: TheoryOptions) -> xr.Dataset:
    """A new field is Gaussian within each cluster, and given y it ignores the label."""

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
        if (S == 0).any():
            warnings.warn(
                "P(x | y, T) is a point mass while Q = R^2; it is given as NaN", stacklevel=2
            )
        y, b = xr.DataArray(np.array(options.y), dims="y"), clusters.separation * clusters.alignment
        plus, minus = (
            special.expit(2 * side * b * y) * gaussian(x - side * shift - R * (y - side * b), S)
            for side in (1, -1)
        )
        given = (plus + minus).expand_dims(T=[-1, 1]).transpose("t", "x", "y", "T")
        result = result.assign(conditional_density=given).assign_coords(y=y)
    return result
