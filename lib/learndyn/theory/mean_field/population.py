"""Many samples (copies) of one training example, and the student that learns from them.

The students have the coordinates c along orthonormal axes in each band of the spectrum: first those
of the start, and then K more for each time step. Along a later axis, a copy's Gaussian input has
the component z + sqrt(f) Phi, where z is a new unit Gaussian, f is the band's share of the
directions, and Phi is an orthonormal basis for the past pushes g, under alpha <a b>.
The sum of g xi over the set then has the coordinates

    alpha <g xi>                              along the first axes,
    sqrt(lambda) alpha <g (z + sqrt(f) Phi)>  along the later ones,
    sqrt(lambda f) H                          along the new ones,

where H H^T is the part of alpha <g g^T> outside Phi. Its field on each copy follows from these.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.examples import Examples, fields_along
from learndyn.numerics.learner import Example, Parts, Student
from learndyn.numerics.timeline import Rates
from learndyn.numerics.vectors import add_product, products
from learndyn.theory.mean_field import history, samples
from learndyn.theory.mean_field.budget import SweepSize, stored_steps

AVERAGED_VISITS = 3
"""Until t = this x alpha, moments use the expected push of a step, and not the drawn one."""
LARGEST_SET = 1e12
"""Fresh examples are treated as a set of this many batches."""


class Copies(NamedTuple):
    """The start of a sweep. The axes are those of the initial student and the fixed vectors."""

    J: Array
    """(bands, K, axes)."""
    B: Array
    """(bands, F, axes)."""
    xi: Array
    """(bands, axes, L, copies)."""
    labels: Array
    scales: Array
    """The factor on each copy's Gaussian input; empty if all are 1."""
    example: Example
    w: Array
    bias: Array


class Step(NamedTuple):
    """A step of time, in one phase of training."""

    model: Any
    parts: Parts
    until: float
    rates: Rates
    """Their means over the step, or for a large batch those that a simulation takes."""


class Population:
    """The copies, their fields and histories, and the student's coordinates."""

    def __init__(
        self, model: Any, copies: Copies, size: SweepSize, end: float, random: np.random.Generator
    ) -> None:
        (bands, K, self._first), (L, count) = copies.J.shape, copies.xi.shape[2:]
        self.model, self.copies, self.t, self._random = model, copies, 0.0, random
        self.c, self.B = (
            np.pad(each.swapaxes(0, 1), [(0, 0), (0, 0), (0, K * size.steps)])
            for each in copies[:2]
        )
        self.x, self.y = fields_along(copies.J, copies.xi), fields_along(copies.B, copies.xi)
        self.w, self.bias = copies.w.copy(), copies.bias.copy()
        self.example = Example._make(map(np.copy, copies.example))
        self.newest = np.zeros(K), np.zeros(L * count, np.int16)
        """The students' coordinates along the latest axis, and the copies' Gaussians along it."""
        self._plain = L == 1 and not len(copies.scales)
        """Whether `_mixed` changes nothing."""
        self._lengths = np.sum(self.c**2, axis=(1, 2))
        self._alpha = model.alpha if model.restricted else LARGEST_SET * model.fraction
        self._visitor = samples.Visitor(model, self._alpha, count)
        self._z = np.empty((bands, K * size.steps, L * count), np.int16)
        capacity = K * L * (count * (stored_steps(model, size.steps, end) + 1) + 64 * size.steps)
        self._pushes = history.Pushes(K * size.steps, math.ceil(capacity), bool(model.fraction))
        self._eigenvalues, self._fractions = map(np.array, model.bands[:2])
        self._delta, self._change = np.empty((2, K, L * count))
        self._g, self._drawn = np.empty((2, K, L * count), np.float32)
        self._momenta = [np.zeros(each.shape) for each in self._trained() if model.momentum_time]
        self._xi = copies.xi.reshape(-1, L * count)
        student = Student(
            self._xi[:0], self._xi[:0], self.w, self.bias, np.zeros(1), self.overlaps()
        )
        self.work = samples.Workspace(
            student,
            self.example,
            Examples.of(self.x, self.y, copies.labels),
            copies.scales,
            self._delta.reshape(-1, count),
            np.empty(count, bool),
            np.zeros(self.w.size + self.example.overlap_gradient.size),
        )

    def overlaps(self, eigenvalues: Any = None) -> Array:
        """Return all dot products of J and B, with the bands weighted by any ``eigenvalues``."""
        V = np.concatenate([self.c, self.B])
        weights = np.ones(V.shape[1]) if eigenvalues is None else eigenvalues
        return np.einsum("j,ija,kja->ik", weights, V, V)

    def advance(self, step: Step) -> bool:
        """Take a step. Return False if a gradient is NaN; ``example`` then holds its copy.

        For single examples, half of the step's decay comes before the visits, and half after.
        """
        dt, rates, batch = step.until - self.t, step.rates, bool(self.model.fraction)
        decays, K = (dt * rates.gamma, dt * rates.gamma_w), len(self.c)
        half = [1.0 if batch else math.exp(-decay / 2) for decay in decays]
        self._shrink(*half)
        if (weight := self._visit(step)) is None:
            return False
        c, x, sums = np.zeros(self.c.shape), self._change, weight * self.work.sums
        root = self._sum_over_set(step.parts, weight, c)
        if len(sums) > self.w.size:
            along = sums[self.w.size :].reshape(K, -1)
            c += np.einsum("ia,ajb->ijb", along, np.concatenate([self.c, self.B]))
            add_product(x, along, np.concatenate([self.x, self.y]).reshape(-1, x.shape[1]))
        self._shrink(*(1 - decay * batch for decay in decays))
        steps = c, x.reshape(self.x.shape), sums[: self.w.size], weight * self._delta.sum(axis=1)
        etas = rates.eta, rates.eta, rates.eta_w, rates.eta_bias
        tau, (at_once, kept) = self.model.momentum_time, self._momentum_factors(dt)
        for n, (value, gradient) in enumerate(zip(self._trained(), steps, strict=True)):
            if tau:
                value -= etas[n] * tau * (1 - kept) * self._momenta[n]
                self._momenta[n] *= kept
                self._momenta[n] += (1 - at_once) / tau * gradient
            if etas[n]:
                gradient *= etas[n] * at_once
                value -= gradient
        targets = [(self.c, self.x, -rates.eta * at_once)]
        if tau:
            targets.append((self._momenta[0], self._momenta[1], (1 - at_once) / tau))
        self._open_axes(step.parts, root, targets)
        self._shrink(*half)
        if self.model.normalise:
            self._shrink(np.sqrt(self._lengths / np.sum(self.c**2, axis=(1, 2)))[:, None, None], 1)
        self.t = step.until
        return True

    def _trained(self) -> tuple[Array, Array, Array, Array]:
        return self.c, self.x, self.w[0], self.bias

    def _momentum_factors(self, dt: float) -> tuple[float, float]:
        """Return the part of a step's gradient that acts within it, and of the momentum that stays.

        The gradient is taken to arrive evenly during the step.
        """
        if not (tau := self.model.momentum_time):
            return 1.0, 0.0
        return 1 + math.expm1(-dt / tau) * tau / dt, math.exp(-dt / tau)

    def _shrink(self, factor: Any, of_w: float) -> None:
        self.w *= of_w
        if getattr(factor, "ndim", 0) or factor != 1:
            self.c *= factor
            self.x *= factor
            self.newest = np.ravel(factor) * self.newest[0], self.newest[1]

    def _visit(self, step: Step) -> float | None:
        """Find the copies' pushes. Return a push's weight in the sum over the set, or None.

        In a large set, or a short step, few copies are visited, so the moments average over the
        visits. Later, when copies react to their own past pushes, the drawn ones scatter less.
        """
        if step.parts.loss.reads_overlaps:
            self.work.student.overlaps[:] = self.overlaps()
        chances, eligible = self._visitor.chances(self.t, step.until)
        averaged, mixing = bool(self.t < AVERAGED_VISITS * self._alpha), step.parts.inputs.mixing
        own = 0 if self.model.fraction else -step.rates.eta * self._eigenvalues @ self._fractions
        own *= self._momentum_factors(step.until - self.t)[0]
        points, self.work.sums[:] = samples.lattice(self.x[0, 0], self._random), 0.0
        visits = chances, eligible, averaged, points, own * mixing @ mixing.T
        if not samples.visit(step.parts, self.work, *visits, tuple(step.rates)):
            return None
        self._visitor.record(self.t, step.until, chances[0], points, self.work.visited)
        return self._alpha * (chances[0] if averaged else 1) / len(points)

    def _mixed(self, matrix: Array, rows: Array) -> Array:
        """Return the rows, with each copy's tokens multiplied by the matrix and by its scale."""
        values = rows.reshape(len(rows), len(matrix), -1)
        if len(matrix) > 1:
            values = np.einsum("lm,imp->ilp", matrix, values, order="C")
        return (values * self.copies.scales if len(self.copies.scales) else values).reshape(
            rows.shape
        )

    def _sum_over_set(self, parts: Parts, weight: float, c: Array) -> Array:
        """Set c to the sum of push times input, and `_change` to its fields. Return H."""
        (K, bands, _), first, known = c.shape, self._first, self._pushes.count
        g, x, visited, mixing = self._g, self._change, self.work.visited, parts.inputs.mixing
        scaled, drawn, own = (each.reshape(-1, len(visited)) for each in (g, self._drawn, x))
        pushes = self._mixed(mixing.T, self._delta).reshape(-1, len(visited))
        size = history.prepare(
            pushes, visited, scaled, drawn, own, self._eigenvalues @ self._fractions
        )
        norm = math.sqrt(self._alpha / len(visited))  # the rows of `Pushes` are norm times Phi
        rows = weight * size / norm * np.array([self._pushes.components(each) for each in g])
        response = np.zeros((K, known))
        for j, (value, fraction) in enumerate(zip(self._eigenvalues, self._fractions, strict=True)):
            b = weight * size * history.gaussian_sums(self._z[j, :known], g)
            later = math.sqrt(value) * (b + math.sqrt(fraction) * rows)
            c[:, j, first : first + known] = later
            history.add_gaussians(self._z[j, :known], math.sqrt(value) * later, x)
            response += value * math.sqrt(fraction) * b
        for i in range(K):
            self._pushes.add(response[i] / norm, x[i])
        for each in self._drawn:
            self._pushes.append(each)
        if not self._plain:
            x[:] = self._mixed(mixing, x)
        along = weight * products(self._delta, self._xi)
        c[..., :first] = along.reshape(K, bands, first)
        add_product(x, along, self._xi)
        squares = weight * size * size * history.squares(g)
        return history.lower_root(squares - np.einsum("ia,ka->ik", rows, rows), squares.diagonal())

    def _open_axes(
        self, parts: Parts, root: Array, targets: list[tuple[Array, Array, float]]
    ) -> None:
        """Draw the copies' Gaussians along new axes.

        Each target is (coordinates, fields, factor), and gains the factor times ``root`` there.
        """
        known, plain = self._pushes.count - len(root), self._plain
        for j, (value, fraction) in enumerate(zip(self._eigenvalues, self._fractions, strict=True)):
            for k, column in enumerate(math.sqrt(value * fraction) * root.T):
                z, axis = self._z[j, known + k], self._first + known + k
                for codes, fields in zip(z.reshape(self.x[k].shape), self.x[k], strict=True):
                    codes[:] = samples.gaussian_codes(fields, self._random)
                for c, fields, factor in targets:
                    c[:, j, axis], x = factor * column, fields.reshape(len(c), -1)
                    new = x if plain else np.zeros(x.shape)
                    history.add_gaussians(z[None], math.sqrt(value) * c[:, j, axis, None], new)
                    if not plain:
                        x += self._mixed(parts.inputs.mixing, new)
                self.newest = self.c[:, j, axis].copy(), z
