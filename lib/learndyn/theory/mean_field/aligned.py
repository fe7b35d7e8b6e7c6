"""A perceptron's part in the mean-field method.

A learning rule reads an input only times its label. So the copies are such aligned inputs, all with
the label 1, and their fields are u = y T and h = x T.
"""

import math
from typing import Any, NoReturn

import numpy as np
from scipy import special

from learndyn.exceptions import DivergenceError, FunctionError, SolverError
from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.models.teacher import Teacher
from learndyn.numerics.arrays import Array
from learndyn.numerics.learner import Example, Parts
from learndyn.numerics.perceptron.parts import parts_of, start_of
from learndyn.numerics.perceptron.rules import compile_rule
from learndyn.numerics.perceptron.tau import table
from learndyn.numerics.perceptron.teacher_averages import aligned_probability
from learndyn.theory.mean_field import samples
from learndyn.theory.mean_field.population import Copies, Population, Step


class AlignedCopies:
    """The `Network` for a perceptron. It measures densities at the fields x."""

    def __init__(self, model: Perceptron, x: Array) -> None:
        self._model, self._x = model, x
        self._parts = {id(stage): parts_of(stage) for _, stage in model.stages}

    def copies(self, count: int, random: np.random.Generator) -> Copies:
        model, (J, B) = self._model, start_of(self._model)
        clusters = model.clusters or NO_CLUSTERS
        shift = clusters.separation * clusters.alignment
        u = _teacher_fields(model.teacher, shift, count, random)
        xi: list[Any] = [u]
        if model.clusters:
            side = np.sign(special.expit(2 * shift * u) * 2**32 - samples.lattice(u, random) - 0.5)
            noise = samples.UNIT * samples.gaussian_codes(side, random)
            xi.append(side * clusters.separation * clusters.across + noise)
        xi.append(samples.UNIT * samples.gaussian_codes(xi[-1], random))
        B, scalars = np.pad(B, [(0, 0), (0, 0), (0, 1)]), (np.ones((1, 1)), np.zeros(1))
        inputs = np.array(xi)[None, :, None], np.ones(count), np.zeros(0)
        return Copies(J, B, *inputs, Example.zeros(1, 1), *scalars)

    def parts(self, stage: Perceptron) -> Parts:
        return self._parts[id(stage)]

    def measure(self, population: Population, stage: Any, tick: float) -> dict[str, Any]:
        """Return the angle to the teacher, ln Q, D/sqrt(Q), E_tr and the densities."""
        c, h = population.c[0, 0], population.x[0, 0]
        length = math.hypot(c[0], S := math.sqrt(np.sum(c[1:] ** 2)))
        densities = np.zeros((2, 0))
        if len(self._x):  # the kernel is the newest Gaussian term in h, which causes no bias
            (newest,), codes = population.newest
            width = max(abs(newest), max(0.2 * tick, 0.002) * length)
            labels = _mean_labels(self._model.teacher, population.y[0, 0])
            densities = _densities(h - newest * samples.UNIT * codes, labels, width, self._x)
        with np.errstate(all="ignore"):
            return {
                "angle": math.atan2(S, c[0]),
                "log_Q": 2 * np.log(length),
                "D": np.sum(c * population.B[-1, 0]) / length,
                "E_tr": np.count_nonzero(h < -1e-13 * length) / len(h),  # a tie is no mistake
                "density": densities[0],
                "aligned_density": densities[1],
            }

    def check(self, population: Population, step: Step) -> None:
        length, model = math.sqrt(np.sum(population.c**2)), step.model
        if length == 0 and step.rates.eta:
            raise FunctionError(f"{model.rule.name} never leaves J = 0; give Q0 > 0", "rule")
        if length and not 1e-100 < length < 1e100:
            cause = f"Q = {length * length:.3g} at t = {step.until:.6g}"
            kind = SolverError if length < 1 else DivergenceError
            raise kind(f"{cause} is leaving the range of floating point")
        if model.rule.name == "optimal" and not model.rho_from_Q and population.c[0, 0, 0] <= 0:
            raise SolverError(f"rho reaches 0 by t = {step.until:.6g}, where the rule is singular")

    def fail(self, population: Population, step: Step) -> NoReturn:
        if not abs(population.example.arguments[0]) < 1e100:
            cause = f"the updates leave the range of floating point at t = {step.until:.6g}"
            raise DivergenceError(cause)
        compile_rule(step.model).fail(*population.example.arguments)


def _teacher_fields(
    teacher: Teacher, shift: float, count: int, generator: np.random.Generator
) -> Array:
    """Return increasing aligned fields u = y T, one from each of ``count`` equal quantiles.

    The field y has the mean +-``shift``, with equal probability.
    """
    reach = 9 + abs(shift)
    d = min(teacher.wedge, reach)
    edges = np.union1d(np.linspace(-reach, reach, 2**13 + 1), [-d, d])
    if teacher.tau:
        edges = np.union1d(edges, np.clip(table(teacher.tau).odd.edges, -reach, reach))
    positive = aligned_probability(teacher, (edges[1:] + edges[:-1]) / 2, 0.0)
    below = special.ndtr(edges - shift) + special.ndtr(edges + shift)
    mass = np.append(0, np.cumsum(np.maximum(positive, 0) * np.diff(below)))
    return np.interp((np.arange(count) + generator.random(count)) / count, mass / mass[-1], edges)


def _mean_labels(teacher: Teacher, u: Array) -> Array:
    """Return the mean label T among examples with y T = u; 0 if <T | y> is odd in y."""
    if teacher.tau is None:
        return np.zeros(u.shape)
    plus, minus = ((1 - 2 * teacher.flip_at(0)) * table(teacher.tau)(side * u) for side in (1, -1))
    return (plus + minus) / np.maximum(2 + plus - minus, 1e-12)


def _densities(centres: Array, mean_labels: Array, width: float, x: Array) -> Array:
    """Return P(x) and the density of h = x T, (2, len(x)), from Gaussians around the centres."""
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
    for sides in mean_labels * np.sign(centres), np.sign(centres):
        odd = np.bincount(below, sides * (below + 1 - position), size + 1)
        odd += np.bincount(below + 1, sides * (position - below), size + 1)
        odd = np.sign(bins * x[:, None]) * odd[np.minimum(np.abs(bins), size)] / 2
        densities.append(((even + odd) * weights).sum(axis=1))
    return np.array(densities) / (len(centres) * math.sqrt(2 * math.pi * variance))
