"""Gaussian averages for any target function or loss, over all K + M fields at once.

The nodes are unit Gaussians z. The fields are y = T^(1/2) z_y and x = A z_y + (Q - A A^T)^(1/2) z_x
for the teacher's overlaps T, with A = R T^(-1/2) and symmetric roots. So each node keeps its label
throughout learning, and the equations are smooth even if the target jumps.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.committee.averages import Losses, Unresolved
from learndyn.numerics.committee.layers import Layers, too_fast
from learndyn.numerics.committee.parts import parts_of
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.learner import Averages, Example, Parts, Student
from learndyn.numerics.quadrature import breaks, label_shape, nodes
from learndyn.numerics.quadrature.label_shape import MultiFieldLabel, OneFieldLabel
from learndyn.numerics.quadrature.nodes import SCRAMBLINGS
from learndyn.numerics.quadrature.resolution import (
    Quadrature,
    QuadratureRule,
    regression,
    unresolved_along,
)
from learndyn.numerics.quadrature.sections import Grid, too_narrow
from learndyn.numerics.timeline import Rates

LATTICE_DIMENSIONS, MAX_NODES = 4, 3e6
FIRST_POINTS, LAST_LEVEL = 2**10, 3
"""Refinement level 1 has FIRST_POINTS Sobol points, and each up to LAST_LEVEL 4 times more."""
CHUNK = 8192


def _noisy(model: Committee) -> bool:
    """Tell whether to integrate over the label noise: if the gradient is not linear in it."""
    return bool(model.label_noise) and not model.linear_in_label


def rough_label(model: Committee, layers: Layers) -> OneFieldLabel | None:
    """Return the label if it depends on one field and has a kink, jump or peak; else None."""
    first, *others = label_shape.label_parts(model, layers)
    return first if isinstance(first, OneFieldLabel) and not others and first.rough else None


def needs_sobol(model: Committee, layers: Layers) -> bool:
    """Tell whether kinks, jumps or too many fields rule out the trapezoid rule for `Joint`."""
    dimensions = model.K + model.M + _noisy(model)
    kinked = len(layers.student.breaks) or label_shape.loss_breaks(model, layers)
    if kinked or not model.plain_gradient:
        return True
    if rough_label(model, layers):
        return dimensions >= LATTICE_DIMENSIONS
    rough = any(part.rough for part in label_shape.label_parts(model, layers))
    return rough or dimensions > LATTICE_DIMENSIONS


@kernel(_nrt=False)
def _gradients(
    parts: Parts, student: Student, example: Example, x: Array, labels: Array, out: Array
) -> int:
    """Run the loss's backward pass at each node. Return the first node that gives NaN, or -1.

    ``x`` is (K, nodes), and ``labels`` is (variants, nodes), a variant for each value of the label
    noise. ``out``, (2, variants, K, nodes), receives d loss/dx and d loss/dw.
    """
    K, failed = len(x), -1
    for node in range(x.shape[1]):
        for i in range(K):
            example.x[i] = x[i, node]
        parts.loss.forward(student, example, 0)
        for variant in range(len(labels)):
            parts.loss.backward(student, example, 0, labels[variant, node], Rates())
            for i in range(K):
                out[0, variant, i, node] = example.delta[i]
                out[1, variant, i, node] = example.w_gradient[i]
                if failed < 0 and math.isnan(example.delta[i]):
                    failed = node
    return failed


class Joint(Quadrature):
    """Integrates over all fields at once, by the trapezoid rule or with Sobol points.

    Sobol points are used in more than four dimensions, or with a kink. If the label depends on one
    field and has a kink, jump or narrow peak, that field gets Gauss-Legendre panels of its own.
    """

    def __init__(self, model: Committee, layers: Layers, rule: QuadratureRule) -> None:
        super().__init__(model, layers)
        self._rule, self._line = rule, rough_label(model, layers)
        self._dimensions = dimensions = model.K + model.M + _noisy(model)
        self._radius = radius = self._cutoff_radius(rule, dimensions)
        self.smooth = not needs_sobol(model, layers)
        if self.smooth:
            if layers.student.degree and model.linear_in_label:
                rule = replace(rule, spread=math.sqrt(label_shape.teacher_covariance(model).max()))
            volume = math.pi ** (dimensions / 2) / math.gamma(dimensions / 2 + 1)
            most = MAX_NODES / (10 if self._line else 1)
            self.step = rule.step(0.55, max(radius * (volume / most) ** (1 / dimensions), 0.01))
            self.tolerance = 1e-6 / 10 ** min(rule.effective_level, 6)
        else:
            level = min(rule.level, LAST_LEVEL)
            self._count = FIRST_POINTS * 4 ** max(level - 1, 0)
            self.step, self.tolerance = 0.5**level, 2e-4 / 4**level
        self.accuracy = 100 * self.tolerance * self.smooth

    @functools.cached_property
    def _nodes(self) -> tuple[Array, Array]:
        """The quadrature nodes, with rows for z_x, z_y and any label noise; and their weights."""
        K, rule, dimensions = self.model.K, self._rule, self._dimensions
        if self._line and self.smooth:
            first = nodes.along(
                self._line, 4 * self.step, 8 + min(rule.effective_level, 8), rule.depth
            )
            return nodes.product(K, first, nodes.lattice(dimensions - 1, self.step, self._radius))
        if self.smooth:
            return nodes.lattice(dimensions, self.step, self._radius)
        parts = []
        for part in range(SCRAMBLINGS) if rule.scrambling is None else [rule.scrambling]:
            if self._line:  # a width for each scrambling, so that their spread shows this error too
                first = nodes.along(self._line, 0.4 + 0.03 * part, 8, 15)
                parts.append(nodes.sobol_beside(K, first, dimensions, self._count, part))
            else:
                parts.append(nodes.sobol(K, dimensions, self._count, part))
        z, weights = map(np.hstack, zip(*parts, strict=True))
        return z, weights / len(parts)

    def unresolved(self) -> Unresolved:
        model, layers, rule = self.model, self.layers, self._rule
        grid, rare = Grid(self.step, self._radius), 1.0
        if not self.smooth:  # n points are sure to meet only what has a probability above 3/n
            grid, rare = Grid(16 / self._count, 3.0), 3 / (SCRAMBLINGS * self._count)
        found = [self.unresolved_in_student(rule, grid)]
        for section, spread in label_shape.loss_sections(model, layers):
            cuts = () if self.smooth else section.features(0, spread)[0]
            found.append(
                unresolved_along(section, 0, spread, grid._replace(cuts=cuts), rule.slopes)
            )
        for part in label_shape.label_parts(model, layers):
            if isinstance(part, MultiFieldLabel):
                rough = part.at(self.step if self.smooth else label_shape.COARSE.step)
                found.append(
                    Unresolved(rough.share(part.mean_square, rare), too_narrow(part.target))
                )
            elif part is self._line:
                found.append(Unresolved(part.panels.blurred, too_narrow(part.section.function)))
            else:
                cut = grid._replace(cuts=part.panels.breaks)
                found.append(unresolved_along(part.section, part.mean, part.spread, cut))
        return max(found, key=lambda each: each.share)

    def _cutoff_radius(self, rule: QuadratureRule, dimensions: int) -> float:
        """Return the |z| beyond which the activation, the label and the gradient are negligible."""
        model, (K, M) = self.model, (self.model.K, self.model.M)
        rays = np.random.default_rng(0).standard_normal((dimensions, 32))
        rays = np.hstack([np.eye(dimensions)[:, -64:], np.ones((dimensions, 1)), rays])
        z = np.multiply.outer(
            np.hstack([rays, -rays]) / np.tile(np.hypot.reduce(rays), 2), breaks.RADII
        )
        spread = math.sqrt(label_shape.teacher_covariance(model).max())
        x, y = rule.spread * z[:K] + rule.shift, spread * z[K : K + M]
        student, teacher, target, loss = self.layers
        radius = student.radius(rule.spread, rule.shift, 4, rule.depth)
        with np.errstate(all="ignore"):
            if target is None:
                teacher.radius(spread, rule.shift, 2, rule.depth)
                y += np.reshape(np.zeros(M) + model.teacher_bias, (M, 1, 1))
                label = np.tensordot(model.teacher_weights[:M], teacher.g.unchecked(y[None])[0], 1)
            else:
                target(y[: len(target.arguments), :, breaks.RADII < 6])
                label = target.unchecked(y[: len(target.arguments)])[0]
            output = np.tensordot(model.first_w, student.g.unchecked(x[None])[0], 1)
            loss(np.array([output, label])[..., breaks.RADII < 6])
            delta = loss.unchecked(np.array([output, label]), True)[1]
        for function, values in (target or teacher.g, label), (loss, delta):
            found = breaks.radius(np.where(np.isnan(values), 0, values), 2, rule.depth)
            if found is None:
                raise too_fast(function)
            if not (self._line and model.linear_in_label):
                radius = max(radius, found)
        return radius

    def _node_chunks(self, root: Array) -> Iterator[tuple[Array, Array]]:
        """Yield the nodes and their weights in chunks, for teachers y = root z_y."""
        (z, weights), K, line = self._nodes, self.model.K, self._line
        if line and (spread := np.linalg.norm(root[line.field])):
            # Rotate z_y so that its first entry is the label's field, at the values of the panels.
            z, direction = z.copy(), root[line.field] / spread
            if abs(spread / line.spread - 1) > 1e-14:
                z[K], before = z[K] * (line.spread / spread), z[K].copy()
                weights = weights * np.exp((before**2 - z[K] ** 2) / 2) * (line.spread / spread)
            axes = np.linalg.qr(direction[:, None], "complete")[0]
            axes[:, 0] = direction
            z[K : K + len(root)] = axes @ z[K : K + len(root)]
        for start in range(0, len(weights), CHUNK):
            yield z[:, start : start + CHUNK], weights[start : start + CHUNK]

    def _examples(self, C: Array, u: Array, b: Array) -> Iterator[tuple[Array, ...]]:
        """Yield the nodes z, their weights, the fields x and the clean labels, in chunks."""
        K, size, target = self.model.K, len(u), self.layers.target
        root, _, A = regression(C, K)
        squares, axes = np.linalg.eigh(C[:K, :K] - A @ A.T)
        students = np.hstack([(axes * np.sqrt(np.maximum(squares, 0))) @ axes.T, A])
        for z, weights in self._node_chunks(root):
            y = root @ z[K:size]
            if target is None:
                labels = -u[K:] @ self.layers.teacher.g((y + b[K:, None])[None])[0]
            else:
                labels = target(y[: len(target.arguments)])[0]
            yield z, weights, students @ z[:size] + b[:K, None], labels

    @functools.cached_property
    def _parts(self) -> Parts:
        return parts_of(self.model, fast=True)

    def at_interior(self, C: Array, u: Array, b: Array, noise: float, wanted: Mask) -> Averages:
        model, K, size = self.model, self.model.K, len(u)
        if noise and not (model.label_noise or model.linear_in_label):
            raise ValueError("these nodes were made for a model without label noise")
        along, W, G, B = np.zeros((K, size)), np.zeros((K, K)), np.zeros(K), np.zeros(K)
        empty, example = np.zeros((0, 0)), Example.zeros(K, model.M)
        student = Student(empty, empty, u[None, :K].copy(), b[:K].copy(), np.zeros(1), C.copy())
        for z, weights, x, labels in self._examples(C, u, b):
            # For a gradient that is linear in the label, two values of the noise are exact.
            draws = z[-1:] if _noisy(model) else np.array([[-1], [1]] if noise else [[0]])
            labels = labels + noise * draws
            gradients = np.empty((2, len(labels), K, len(weights)))
            if _gradients(self._parts, student, example, x, labels, gradients) >= 0:
                output = u[:K] @ self.layers.student.g(x[None], True)[0]
                self.layers.loss(np.array([output, labels[0]]), True)  # either raises FunctionError
            weights = weights / len(labels)
            for delta, w_gradient in zip(*gradients, strict=True):
                weighted = delta * weights
                along += weighted @ z[:size].T
                W += weighted @ delta.T
                G += w_gradient @ weights
                B += weighted.sum(axis=1)
        _, inverse, A = regression(C, K)
        squares, axes = np.linalg.eigh(C[:K, :K] - A @ A.T)
        own = along[:, :K] @ (axes / np.sqrt(np.abs(squares))) @ axes.T
        return Averages(np.hstack([own, (along[:, K:] - own @ A) @ inverse]), (W + W.T) / 2, G, B)

    def errors(self, C: Array, u: Array, b: Array) -> Losses:
        (E_g, E_p, terms), noisy = np.zeros((3, len(C))), _noisy(self.model)
        for n, state in enumerate(zip(C, u, b, strict=True)):
            w, loss = u[n, : self.model.K], self.layers.loss
            for z, weights, x, labels in self._examples(*state):
                outputs = self.layers.student.g(x[None])[0]
                output, sizes = w @ outputs, np.abs(w) @ np.abs(outputs)
                losses = loss(np.array([output, labels]))[0]
                E_g[n] += np.sum(weights * losses)
                terms[n] += np.sum(weights * (np.abs(losses) + sizes * sizes))
                if noisy:
                    labels = labels + self.model.label_noise * z[-1]
                    E_p[n] += np.sum(weights * loss(np.array([output, labels]))[0])
        if not noisy:
            E_p = E_g + self.model.label_noise**2 / 2 * (self.model.loss == "square")
        return Losses(E_g, E_p, terms)
