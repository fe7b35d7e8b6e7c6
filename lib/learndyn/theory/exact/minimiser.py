"""The linear unit that minimises sum_mu loss(x_mu, L_mu) + kappa N J^2/2 over alpha N examples.

With kappa = alpha gamma/eta, this is where gradient descent on full batches ends. Let y be the
teacher's field over its standard deviation, and z another unit Gaussian. The student's field on a
new example is u = r y + s z, so R = r sqrt(T) and Q = r^2 + s^2. Training on that example moves the
field by the d that minimises V loss(u + d, L) + d^2/2. The unknowns r, s and V solve

    kappa V r = alpha <d y>,    kappa V = 1 + alpha <d z>/s,    s^2 = alpha <d^2>.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import special

from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.compiling.pointers import CompiledFunction
from learndyn.theory.exact.minimiser_nodes import LEVELS, Nodes, label_nodes, nodes_of
from learndyn.theory.exact.proximal import check_convex, displacements

TOLERANCE = 2e-4
"""The relative difference that is allowed between the results of two successive quadratures."""


class Solution(NamedTuple):
    r: float
    s: float
    E_g: float
    E_p: float
    E_tr: float


def run(model: Committee, t: tuple[float, ...], student: str) -> xr.Dataset:
    loss, decay = (
        layers_of(model).loss,
        float(model.timeline.gamma.at(0) / model.timeline.eta.at(0)),
    )
    y, labels, weights = label_nodes(model, order=12)
    nodes = functools.cache(functools.partial(nodes_of, model))
    if model.loss != "square":
        check_convex(loss, nodes(0).noisy)

    @functools.cache
    def solve(alpha: float) -> Solution:
        if model.loss == "square":
            return _ridge(y, labels, weights, model.label_noise, alpha, alpha * decay)
        try:
            return _refined(loss, nodes, alpha, alpha * decay)
        except SolverError as error:
            raise SolverError(f"no minimiser was found at alpha = {alpha:g}: {error}") from None

    sizes = [model.alpha if model.restricted else time for time in t]
    r, s, E_g, E_p, E_tr = np.array([solve(alpha) for alpha in sizes]).T
    result = xr.Dataset({"E_g": ("t", E_g), "E_p": ("t", E_p), "E_tr": ("t", E_tr)}, {"t": list(t)})
    if np.isin(labels, (-1, 1)).all():
        ratio = r / np.maximum(s, 1e-100)
        result["E_class"] = "t", special.ndtr(-np.outer(ratio, labels * y)) @ weights
    result["Q"] = ("t", "student", "other"), (r * r + s * s)[:, None, None]
    result["R"] = ("t", "student", "teacher"), r[:, None, None] * model.task_overlaps[0][0] ** 0.5
    return result


def _ridge(
    y: Array, labels: Array, weights: Array, noise: float, alpha: float, kappa: float
) -> Solution:
    """Return the closed form for the square loss, written so that nothing cancels as kappa -> 0."""
    slope = float(weights @ (labels * y))
    nonlinear = float(weights @ (labels - slope * y) ** 2)
    if alpha == 0:
        E_g = (slope**2 + nonlinear) / 2
        return Solution(0, 0, E_g, E_g + noise**2 / 2, math.nan)
    b = alpha - 1 + kappa  # kappa V^2 + b V = 1
    root = math.sqrt(b * b + 4 * kappa)
    V = 2 / (root + b) if b > 0 else (root - b) / (2 * kappa)
    share = V / (1 + V)  # d = share (L - u)
    missed = (slope * kappa * V) ** 2
    variance = alpha * share * (missed + nonlinear + noise**2) / root
    E_g = (missed + nonlinear + variance) / 2
    E_p = E_g + noise**2 / 2
    return Solution(alpha * share * slope, math.sqrt(variance), E_g, E_p, E_p / (1 + V) ** 2)


def _refined(
    loss: CompiledFunction, nodes: Callable[[int], Nodes], alpha: float, kappa: float
) -> Solution:
    """Solve with finer and finer quadratures, ``nodes(level)``, until two agree."""
    if alpha == 0:
        finest = nodes(2)
        errors = (_mean_loss(loss, finest, 0 * finest.y, L) for L in (finest.clean, finest.noisy))
        return Solution(0, 0, next(errors), next(errors), math.nan)
    unknowns, last = _by_continuation(loss, nodes(0), alpha, kappa), np.full(5, np.nan)
    for level in range(LEVELS):
        unknowns = _newton(loss, nodes(level), alpha, kappa, unknowns)
        found = _solution(loss, nodes(level), unknowns)
        scales = np.abs([math.hypot(found.r, found.s), *found[1:]])
        if (np.abs(found - last) <= TOLERANCE * scales + 1e-10).all():
            return found
        last = np.array(found)
    raise SolverError(f"the finest quadratures differ by more than {TOLERANCE:g}")


def _fields(loss: CompiledFunction, nodes: Nodes, unknowns: Array) -> tuple[Array, Array]:
    """Return u and d at each node. The unknowns are r, ln s and ln V."""
    u = unknowns[0] * nodes.y + np.exp(unknowns[1]) * nodes.z
    return u, displacements(*loss.closure, u, nodes.noisy, np.exp(unknowns[2]))


def _mean_loss(loss: CompiledFunction, nodes: Nodes, x: Array, labels: Array) -> float:
    return float(nodes.weights @ loss(np.array([x, labels]))[0])


def _solution(loss: CompiledFunction, nodes: Nodes, unknowns: Array) -> Solution:
    u, d = _fields(loss, nodes, unknowns)
    mean = functools.partial(_mean_loss, loss, nodes)
    errors = mean(u, nodes.clean), mean(u, nodes.noisy), mean(u + d, nodes.noisy)
    return Solution(unknowns[0], math.exp(unknowns[1]), *errors)


def _newton(
    loss: CompiledFunction, nodes: Nodes, alpha: float, kappa: float, unknowns: Array
) -> Array:
    """Return the unknowns that solve the three equations, starting from the given ones."""

    def residuals(at: Array) -> Array:
        r, s, V, d = at[0], np.exp(at[1]), np.exp(at[2]), _fields(loss, nodes, at)[1]
        dy, dz, dd = (alpha * (nodes.weights * d) @ each for each in (nodes.y, nodes.z, d))
        return np.array([(kappa * V * r - dy) / s, kappa * V - 1 - dz / s, np.log(dd / s**2)])

    with np.errstate(all="ignore"), contextlib.suppress(np.linalg.LinAlgError):
        for _ in range(40):
            now, units = (
                residuals(unknowns),
                np.array([np.hypot(unknowns[0], np.exp(unknowns[1])), 1, 1]),
            )
            slopes = [(residuals(unknowns + h) - now) / 1e-7 for h in np.diag(1e-7 * units)]
            step = np.linalg.solve(np.transpose(slopes), -now)
            if not np.isfinite(size := np.abs(step).max()):
                break
            unknowns = unknowns + units * step / max(size, 1)
            if size < 1e-6:
                return unknowns
    raise SolverError("Newton's method did not converge")


def _by_continuation(loss: CompiledFunction, nodes: Nodes, alpha: float, kappa: float) -> Array:
    """Start at a decay so strong that d = -loss'(0, L)/kappa, and lower it in steps to kappa."""
    slopes = loss(np.array([0 * nodes.y, nodes.noisy]), slopes=True)[1]
    if not (size := math.sqrt(nodes.weights @ slopes**2)):
        raise SolverError("the loss has no slope at J = 0 for any label, so nothing is learnt")
    reached, factor = max(kappa, 10 * (1 + alpha) * size), 10.0
    r, s = -alpha * nodes.weights @ (slopes * nodes.y) / reached, alpha**0.5 * size / reached
    unknowns = _newton(loss, nodes, alpha, reached, np.array([r, math.log(s), -math.log(reached)]))
    while reached > kappa:
        lower = max(kappa, reached / factor)
        try:
            unknowns, reached = _newton(loss, nodes, alpha, lower, unknowns), lower
        except SolverError:
            if (factor := math.sqrt(factor)) < 1.1:
                raise
    return unknowns
