"""One sweep through time of the mean-field equations, at a given step and number of copies.

Each copy (sample) of a training example has the aligned fields u = y T and h = x T. In step i, its
own visits (draws for training) update h by g_i, and the visits to other examples move h as well:

    h <- h + g_i + alpha <g_i u> u + sum_s (b_s + H_is) z_s + sum_{s<i} D_s g_s.

The z_s are independent unit Gaussians, of which z_0 belongs to the start. The triangular H, with
H H^T = alpha <g g>, gives the noise from other examples (crosstalk). b_s = alpha <g_i z_s> is the
set's response to earlier noise, and D, with H^T D = b, its response to the copy's own past updates.
The coefficients L of the z_s in h are the student's coordinates orthogonal to the teacher, so
Q = R^2 + |L|^2. Half of a step's decay comes before the updates, and half after.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from learndyn.exceptions import DivergenceError, FunctionError, SolverError
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.perceptron.rules import CompiledRule, compile_rule
from learndyn.theory.mean_field import samples
from learndyn.theory.mean_field.budget import Clock, ClockSegment, SweepSize

SINGULAR = 1e-6
"""A step's updates count as a combination of earlier ones if less than this fraction is new."""
AVERAGED_VISITS = 3
"""Until t = this x alpha, moments use the expected update of a step, and not the drawn one."""


@kernel(fastmath={"reassoc"})
def _solve_lower(H: Array, v: Array) -> None:
    """Replace v by the solution of H x = v, with zeros where a pivot is missing."""
    for s in range(len(v)):
        known = 0.0
        for r in range(s):
            known += H[s, r] * v[r]
        v[s] = (v[s] - known) / H[s, s] if H[s, s] else 0.0


@kernel()
def _solve_upper(H: Array, v: Array) -> None:
    """Replace v by the solution of H^T x = v, with zeros where a pivot is missing."""
    for s in range(len(v) - 1, -1, -1):
        v[s] = x = v[s] / H[s, s] if H[s, s] else 0.0
        for r in range(s):
            v[r] -= H[s, r] * x


class SweepStep(NamedTuple):
    """A step of time, with its mean eta, and the factor by which half of its decay shrinks J."""

    model: Perceptron
    rule: CompiledRule
    until: float
    eta: float
    decay: float
    tick: float
    """The step's length in clock time."""


class Population:
    """The sampled copies of a training example, their histories, and the student's overlaps."""

    rule: CompiledRule

    def __init__(self, model: Perceptron, size: SweepSize, end: float, seed: list[int]) -> None:
        self.model, self.generator = model, np.random.default_rng(seed)
        steps, count = size.steps, size.copies
        self.u = samples.teacher_fields(model.teacher, count, self.generator)
        self.h, self.R = model.R0 * self.u, float(model.R0)
        self.L, self.H = np.zeros(steps + 1), np.zeros((steps, steps))
        self.z = np.empty((steps + 1, count), np.int16)
        capacity = math.ceil(count * (min(steps, end / model.alpha) + 1)) + 64 * steps
        self.starts = np.zeros(steps + 1, np.int64)
        self.copy_indices, self.sizes = np.empty(capacity, np.int32), np.empty(capacity)
        self.drawn, self.mean = np.empty(count), np.empty(count)
        self.step, self.t = 0, 0.0
        self._add_crosstalk(model.S0)

    @property
    def S(self) -> float:
        """The student's length orthogonal to the teacher."""
        return math.sqrt(np.sum(self.L**2))

    @property
    def length(self) -> float:
        return math.hypot(self.R, self.S)

    def advance(self, step: SweepStep) -> None:
        self.model, self.rule, until, eta, decay, _ = step
        model, i, dt = self.model, self.step, until - self.t
        self._shrink(decay)
        square = model.alpha * self._visit(eta, dt / model.alpha)
        if not square < 1e250:
            cause = f"the updates leave the range of floating point at t = {until:.6g}"
            raise DivergenceError(cause)
        new = self._react(square) if square > 1e-290 else 0.0
        self._record()
        self.step, self.t = i + 1, until
        self._add_crosstalk(new)
        self._shrink(decay)
        if not (self.length or eta):
            return
        if self.length == 0:
            raise FunctionError(f"{self.rule.name} never leaves J = 0; give Q0 > 0", "rule")
        if not 1e-100 < self.length < 1e100:
            cause = f"Q = {self.length**2:.3g} at t = {until:.6g}"
            kind = SolverError if self.length < 1 else DivergenceError
            raise kind(f"{cause} is leaving the range of floating point")

    def _shrink(self, factor: float) -> None:
        if factor != 1:
            self.h *= factor
            self.L *= factor
            self.R *= factor

    def _add_crosstalk(self, deviation: float) -> None:
        self.L[self.step] = deviation
        points = samples.lattice(self.h, self.generator)
        samples.add_gaussians(points, deviation, self.z[self.step], self.h)

    def _rule_inputs(self) -> tuple[float, float, float, float]:
        model, length = self.model, self.length
        Q = length * length
        rho, s = (self.R / length, self.S / length) if length else (0.0, 1.0)
        if model.rho_from_Q:
            rho, s = min(length, 1.0), math.sqrt(max(1 - Q, 1e-15))
        elif model.rule.name == "optimal" and rho <= 0:
            raise SolverError(f"rho reaches 0 by t = {self.t:.6g}, where the rule is singular")
        return Q, rho, s, float(model.assumed_flip(0))

    def _visit(self, eta: float, visits: float) -> float:
        """Fill ``drawn`` and ``mean`` with this step's updates, and return their mean square.

        In a large set, or a short step, few copies are visited, so the moments average over the
        visits. Later, when copies react to their own past updates, the drawn ones scatter less.
        """
        chances = special.pdtrc(np.arange(visits + 7 * math.sqrt(visits) + 8), visits)
        chances = chances[chances > 1e-6 * chances[0]]
        rule, rule_inputs = self.rule, self._rule_inputs()
        averaged = self.t < AVERAGED_VISITS * self.model.alpha
        points = samples.lattice(self.h, self.generator)
        step = samples.Visits(float(eta), chances, bool(averaged), rule_inputs, rule.constants)
        square, failed = samples.visit(rule.function, step, points, self.h, self.drawn, self.mean)
        if not math.isnan(failed):
            rule.fail(failed, *rule_inputs[:2])
        return square

    def _react(self, square: float) -> float:
        """Add the terms of earlier steps to h. Return the new Gaussian's standard deviation."""
        i, alpha, g = self.step, self.model.alpha, self.mean
        updates, z = (self.starts[: i + 1], self.copy_indices, self.sizes), self.z[: i + 1]
        row = self._overlaps(g)
        pull, size = alpha * np.mean(g * self.u), math.sqrt(square)
        weights = size * samples.gaussian_moments(z, g * (alpha / size))
        self_response = weights[1:].copy()
        _solve_upper(self.H, self_response)
        weights[1:] += row

        self.R += pull
        self.L[: i + 1] += weights
        self.h += pull * self.u
        samples.add_past_gaussians(z, weights, self.h)
        samples.add_past_updates(*updates, self_response, self.h)
        return math.sqrt(max(square - np.sum(row**2), 0))

    def _overlaps(self, g: Array) -> Array:
        """Return the next row of H (H H^T = alpha <g g>) for updates g, without its diagonal."""
        past = self.starts[: self.step + 1]
        row = self.model.alpha * samples.update_moments(past, self.copy_indices, self.sizes, g)
        _solve_lower(self.H, row)
        return row

    def _record(self) -> None:
        """Add the drawn updates to the fields and to the history.

        H factors the moments of the drawn updates, not of the averaged ones: any mismatch between
        the two would grow without bound once few copies are updated.
        """
        i, row = self.step, self._overlaps(self.drawn)
        square = self.model.alpha * np.mean(self.drawn**2)
        pivot = square - np.sum(row**2)
        self.H[i, :i] = row
        self.H[i, i] = math.sqrt(pivot) if pivot > SINGULAR * square + 1e-290 else 0.0
        first = self.starts[i]
        count = samples.store_updates(self.drawn, self.copy_indices[first:], self.sizes[first:])
        self.starts[i + 1] = first + count
        self.h += self.drawn

    def training_error(self) -> float:
        """Return the fraction of copies with h < 0. A field within rounding of 0 does not count."""
        return np.count_nonzero(self.h < -1e-13 * self.length) / len(self.h)

    def density(self, x: Array, finest: float) -> Array:
        """Return P(x) and the density of h = x T, (2, len(x)), as Gaussian kernel estimates.

        The kernel is the newest Gaussian term in h, which causes no bias, but is at least
        ``finest`` wide.
        """
        newest = self.L[self.step]
        centres = self.h - newest * samples.UNIT * self.z[self.step]
        width = max(newest, finest)
        spacing, reach = width / 3, 18
        position = np.abs(centres) / spacing
        below = position.astype(np.int64)
        size = below.max() + 2
        mass = np.bincount(below, below + 1 - position, size)
        mass += np.bincount(below + 1, position - below, size)
        variance = width**2 - spacing**2 / 6  # sharing a copy between two bins has added the rest
        wanted = np.minimum(np.abs(x), (size + 2 * reach) * spacing)[:, None]
        bins = np.round(wanted / spacing).astype(np.int64) + np.arange(-reach, reach + 1)
        even = np.concatenate([[mass[0]], mass[1:] / 2, [0]])[np.minimum(np.abs(bins), size)]
        weights = np.exp(-((bins * spacing - wanted) ** 2) / (2 * variance))
        densities = []
        for sides in self._mean_labels * np.sign(centres), np.sign(centres):
            odd = np.bincount(below, sides * (below + 1 - position), size + 1)
            odd += np.bincount(below + 1, sides * (position - below), size + 1)
            odd = np.sign(bins * x[:, None]) * odd[np.minimum(np.abs(bins), size)] / 2
            densities.append(((even + odd) * weights).sum(axis=1))
        return np.array(densities) / (len(self.h) * math.sqrt(2 * math.pi * variance))

    @functools.cached_property
    def _mean_labels(self) -> Array:
        return samples.mean_labels(self.model.teacher, self.u)


@dataclass(frozen=True, eq=False)
class Sweeper:
    """Solves the mean-field equations at any `SweepSize`, interpolating to the times t > 0."""

    clock: Clock
    shares: tuple[int, ...]
    t: Array
    x: Array
    seed: int
    _plans: dict[int, tuple[list[SweepStep], Indices, Array]] = field(default_factory=dict)

    def _plan(self, count: int) -> tuple[list[SweepStep], Indices, Array]:
        """Return a sweep's steps, and the nodes and weights, (t, 4), that interpolate to each t."""
        steps: list[SweepStep] = []
        nodes, weights = np.zeros((len(self.t), 4), np.int64), np.zeros((len(self.t), 4))
        for segment, share in zip(self.clock.segments, self.shares, strict=True):
            step_count = share * count // sum(self.shares)
            tick = segment(segment.until) / step_count
            within = (self.t > segment.since) & (self.t <= segment.until)
            positions = np.array([segment(t) / tick for t in self.t[within]])
            near, weights[within] = _cubic(positions, int(segment.singular), step_count)
            nodes[within] = len(steps) + near
            steps += _steps(segment, step_count, tick)
        return steps, nodes, weights

    def sweep(self, sweep_size: SweepSize, number: int) -> dict[str, Array]:
        """Return the angle to the teacher, ln Q, E_tr and densities. ``number`` sets the seed."""
        if sweep_size.steps not in self._plans:
            self._plans[sweep_size.steps] = self._plan(sweep_size.steps)
        steps, nodes, weights = self._plans[sweep_size.steps]
        seed = [sweep_size.steps, sweep_size.copies, number, self.seed]
        population = Population(self.clock.model, sweep_size, self.clock.end, seed)
        curves = np.empty((3, sweep_size.steps + 1))
        density = np.zeros((2, len(self.t), len(self.x)))
        for i in range(sweep_size.steps + 1):
            if i:
                population.advance(steps[i - 1])
            curves[:, i] = population.R, population.S, population.training_error()
            rows, columns = np.nonzero((nodes == i) & (weights != 0))
            if len(self.x) and len(rows):
                finest = max(0.2 * steps[max(i - 1, 0)].tick, 0.002) * population.length
                here = population.density(self.x, finest)
                density[:, rows] += weights[rows, columns, None] * here[:, None]
        R, S, E_tr = curves
        with np.errstate(divide="ignore"):
            results = {"angle": np.arctan2(S, R), "log_Q": 2 * np.log(np.hypot(R, S)), "E_tr": E_tr}
        at_times = {name: (curve[nodes] * weights).sum(axis=1) for name, curve in results.items()}
        return at_times | {"density": density[0], "aligned_density": density[1]}


def _steps(segment: ClockSegment, count: int, tick: float) -> Iterator[SweepStep]:
    eta, gamma, rule = segment.timeline.eta, segment.timeline.gamma, compile_rule(segment.model)
    since = segment.since
    for i in range(1, count + 1):
        until = segment.until if i == count else _time(segment, i * tick, since)
        mean = eta.integral(since, until - since) / (until - since)
        decay = math.exp(-gamma.integral(since, until - since) / 2)
        yield SweepStep(segment.model, rule, until, mean * segment.learns, decay, tick)
        since = until


def _time(segment: ClockSegment, reading: float, after: float) -> float:
    return optimize.brentq(
        lambda t: segment(t) - reading, after, segment.until, xtol=1e-300, maxiter=1000
    )


def _cubic(positions: Array, first: int, last: int) -> tuple[Indices, Array]:
    """Return four integers from first to last around each position, and their Lagrange weights.

    If the range has fewer than four, its last is repeated with the weight 0.
    """
    count = min(last - first + 1, 4)
    lowest = np.clip(np.floor(positions) - 1, first, last + 1 - count).astype(np.int64)
    nodes = np.minimum(lowest[:, None] + np.arange(4), last)
    weights = np.ones(nodes.shape) * (np.arange(4) < count)
    for j, k in itertools.permutations(range(count), 2):
        weights[:, j] *= (positions - nodes[:, k]) / (j - k)
    return nodes, weights
