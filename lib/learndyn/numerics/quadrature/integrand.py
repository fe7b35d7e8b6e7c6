"""The loss and its gradient at given points, and their sums over the nodes of a quadrature.

Only the fields that the model reads are integrated over. They are h = root z + mean, for unit
Gaussians z. The fixed vectors' fields are y = T^(1/2) z_y, and the trained ones' are
x = A z_y + (Q - A A^T)^(1/2) z_x, with A = R T^(-1/2) and symmetric roots. So each node keeps its
label throughout learning, and the equations are smooth even if the target jumps.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.models.learner import Learner
from learndyn.numerics.any_loss import functions
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.compiling.pointers import MODEST, CompiledFunction
from learndyn.numerics.field_model import labels
from learndyn.numerics.field_model.averages import Fields
from learndyn.numerics.field_model.labels import clean_label
from learndyn.numerics.field_model.parts import example_of, parts_of, report_nan
from learndyn.numerics.learner import Averages, Example, Student
from learndyn.numerics.optimisers.sign import SignsOf
from learndyn.numerics.quadrature.resolution import extrapolated, regression
from learndyn.numerics.timeline import Rates
from learndyn.numerics.vectors import add_multiple, dot

BLOCK = 264
"""The number of nodes that are evaluated before they are summed. It is no power of 2, since rows of
such a length would compete for the same places in the CPU's cache."""
Nodes = tuple[Array, Array]
"""Unit Gaussians (dimensions, n), whose last row may be label noise, and their weights (n,)."""


class Gaussians(NamedTuple):
    """For each item, the r fields that are read, as root z + mean, and the rest of its student."""

    root: Array
    mean: Array
    w: Array
    overlaps: Array
    component: Indices
    read: Indices
    """(r,): the place of each field in x and y, joined."""


class Workspace(NamedTuple):
    student: Student
    example: Example
    h: Array
    """(r, BLOCK): the fields at some nodes."""
    values: Array
    """(results + 1, BLOCK): the results at those nodes, and a spare row."""


@inlined
def _start_block(gaussians: Gaussians, item: int, z: Array, start: int, work: Workspace) -> int:
    """Load an item's student, set its fields at the nodes from ``start``, and count them."""
    student, count = work.student, min(BLOCK, z.shape[1] - start)
    for i in range(student.w.shape[1]):
        student.w[0, i] = gaussians.w[item, i]
    for a in range(len(student.overlaps) if start == 0 else 0):
        for b in range(len(student.overlaps)):
            student.overlaps[a, b] = gaussians.overlaps[item, a, b]
    for a, row in enumerate(work.h):
        for node in range(count):
            row[node] = gaussians.mean[item, a]
        for b, factor in enumerate(gaussians.root[item, a]):
            if factor:
                add_multiple(row, factor, z[b, start : start + count])
    return count


@inlined
def _forward(
    parts: Any, read: Indices, h: Array, node: int, component: int, work: Workspace
) -> float:
    """Set the example's fields to column ``node`` of h, run `forward`, and return the label."""
    example, count = work.example, len(work.example.x)
    for a, place in enumerate(read):
        if place < count:
            example.x[np.uint64(place)] = h[a, node]
        else:
            example.y[np.uint64(place - count)] = h[a, node]
    parts.loss.forward(work.student, example, 0)
    example.label[0] = clean_label(parts.labels, example, component)
    return example.label[0]


@inlined
def _is_failure(value: float, example: Example) -> bool:
    """Tell whether a value is NaN at fields that are too small for an overflow."""
    if not math.isnan(value):
        return False
    largest = 0.0
    for x in example.x:
        largest = x if not abs(x) <= abs(largest) else largest
    return abs(largest) < MODEST


@kernel(_nrt=False)
def _gradient_sums(
    parts: Any,
    gaussians: Gaussians,
    nodes: Nodes,
    noise: float,
    offset: float,
    work: Workspace,
    means: Array,
    products: Array,
) -> bool:
    """Add each item's sums, for labels with ``noise`` z[-1] + ``offset`` added. False on a NaN.

    ``means`` gets the gradients in x and w, the squares of the latter, and the gradient in the
    overlaps, in a row. ``products`` gets those of
    delta with z and then, in a lower triangle, with delta.
    """
    (z, weights), (student, example, h, values), r = nodes, work, len(gaussians.read)
    count_x, count_w, weighted = len(example.x), len(example.w_gradient), values[-1]
    for item, component in enumerate(gaussians.component):
        for start in range(0, len(weights), BLOCK):
            count = _start_block(gaussians, item, z, start, work)
            for node in range(count):
                label = _forward(parts, gaussians.read, h, node, component, work)
                example.label[0] = label + offset + (noise * z[-1, start + node] if noise else 0.0)
                parts.loss.backward(student, example, 0, example.label[0], Rates())
                total = 0.0
                for i in range(count_x):
                    values[i, node] = example.delta[i]
                    total += example.delta[i]
                for i in range(count_w):
                    values[count_x + i, node] = example.w_gradient[i]
                    values[count_x + count_w + i, node] = example.w_gradient[i] ** 2
                for i, slope in enumerate(example.overlap_gradient.flat):
                    values[count_x + 2 * count_w + i, node] = slope
                if _is_failure(total, example):
                    return False
            block = weights[start : start + count]
            for i in range(len(values) - 1):
                means[item, i] += dot(block, values[i])
            for i in range(count_x):
                for node in range(count):
                    weighted[node] = block[node] * values[i, node]
                for a in range(r):
                    products[item, i, a] += dot(z[a, start : start + count], weighted)
                for k in range(i + 1):
                    products[item, i, r + k] += dot(weighted[:count], values[k])
    return True


@kernel(_nrt=False)
def _loss_sums(
    parts: Any,
    gaussians: Gaussians,
    nodes: Nodes,
    noise: float,
    rate: bool,
    work: Workspace,
    sums: Array,
) -> bool:
    """Add each item's `Losses` to its row of ``sums``, or its error ``rate``. False on a NaN."""
    (z, weights), (student, example, h, _) = nodes, work
    for item, component in enumerate(gaussians.component):
        for start in range(0, len(weights), BLOCK):
            E_g = E_p = terms = 0.0
            for node in range(_start_block(gaussians, item, z, start, work)):
                label, weight = (
                    _forward(parts, gaussians.read, h, node, component, work),
                    weights[start + node],
                )
                if rate:
                    loss, size = parts.loss.error_rate(example, label), 1.0
                else:
                    loss, size = parts.loss.loss_and_size(student, example, label)
                noisy = loss
                if noise and not math.isnan(loss):
                    example.label[0] += noise * z[-1, start + node]
                    noisy = parts.loss.loss_and_size(student, example, example.label[0])[0]
                if _is_failure(noisy, example):
                    return False
                E_g, E_p, terms = E_g + weight * loss, E_p + weight * noisy, terms + weight * size
            sums[item, 0] += E_g
            sums[item, 1] += E_p
            sums[item, 2] += terms
    return True


class AtPoints(NamedTuple):
    """What a model gives at each of some points."""

    label: Array
    """The clean label."""
    loss: Array
    """The loss against the given label, or else against the clean one."""
    wrong: Array
    """The `error_rate`."""
    gradient: Array
    """The sum of |delta|."""


@kernel(_nrt=False)
def _at_points(
    parts: Any,
    h: Array,
    read: Indices,
    components: Indices,
    given: Array,
    work: Workspace,
    out: AtPoints,
) -> None:
    student, example = work.student, work.example
    for node, component in enumerate(components):
        out.label[node] = label = _forward(parts, read, h, node, component, work)
        example.label[0] = label = given[node] if len(given) else label
        out.loss[node] = parts.loss.loss_and_size(student, example, label)[0]
        out.wrong[node] = parts.loss.error_rate(example, label)
        parts.loss.backward(student, example, 0, label, Rates())
        for delta in example.delta:
            out.gradient[node] += abs(delta)


def _fields_read(model: FieldModel, measure: str | None) -> tuple[list[int], list[int]]:
    """Return the entries of x and of y on which the loss and its gradient, or a measure, depend."""
    if not isinstance(model, Learner):
        return [*range(model.K)], labels.fields_read(model)
    array, index, _ = np.vstack([each.reads for each in functions.all_of(model, measure)]).T
    x, y = (set(index[array == each].tolist()) for each in (functions.X, functions.Y))
    return sorted(x or {0}), sorted(y.union(labels.fields_read(model) * (functions.LABEL in array)))


class Integrand:
    """A model's loss, or one of a `Learner`'s measures, as a function of the fields."""

    def __init__(self, model: FieldModel, measure: str | None = None) -> None:
        self.model, self._measure = model, measure
        self.parts, self._example = parts_of(model, True, measure), example_of(model)
        if model.optimiser_name == "sign":
            self.parts = self.parts._replace(loss=SignsOf(self.parts.loss))
        self.x, self.y = _fields_read(model, measure)
        self.read = np.array([*self.x, *(len(self._example.x) + n for n in self.y)])
        self._vector, self._token = np.divmod(self.read, model.token_count)
        self._kappa = self.parts.inputs.mixing @ self.parts.inputs.mixing.T

    @property
    def functions(self) -> tuple[CompiledFunction, CompiledFunction]:
        """The functions to name in an error about the value, and about the gradient."""
        if isinstance(self.model, Committee):
            return (layers_of(self.model).loss,) * 2
        assert isinstance(self.model, Learner)
        found = functions.all_of(self.model, self._measure)
        return found[-1].function, found[0].function

    def _workspace(self, results: int = 0) -> Workspace:
        """Return new arrays, since threads share this object."""
        model, empty = self.model, np.zeros((0, 0))
        w, overlaps = np.zeros((1, len(model.first_w))), np.zeros((model.K + model.M,) * 2)
        student = Student(empty, empty, w, np.zeros(model.K), np.zeros(1), overlaps)
        example = Example._make(map(np.copy, self._example))
        return Workspace(
            student, example, np.empty((len(self.read), BLOCK)), np.zeros((results + 1, BLOCK))
        )

    def _fail(self, work: Workspace) -> None:
        report_nan(self.model, work.student, work.example, True, self._measure)

    def covariance(self, fields: Fields) -> Array:
        """Return the covariance of the fields that are read, (items, r, r)."""
        vector, token = self._vector, self._token
        return fields.C[:, vector[:, None], vector] * self._kappa[token[:, None], token]

    def _gaussians(self, fields: Fields, C: Array, axes: Array | None) -> tuple[Gaussians, Array]:
        """Return the `Gaussians` for the covariances C, and the pseudo-inverse of each root."""
        count = len(self.x)
        teacher, inverse_teacher, A = regression(C, count)
        squares, directions = np.linalg.eigh(C[:, :count, :count] - A @ A.swapaxes(1, 2))
        lengths, back = np.sqrt(np.maximum(squares, 0))[:, None], directions.swapaxes(1, 2)
        root, inverse = np.zeros((2, *C.shape))
        root[:, :count, :count], root[:, :count, count:] = (directions * lengths) @ back, A
        own = (directions / np.where(lengths > 0, lengths, np.inf)) @ back
        inverse[:, :count, :count], inverse[:, :count, count:] = own, -own @ A @ inverse_teacher
        root[:, count:, count:], inverse[:, count:, count:] = teacher, inverse_teacher
        if axes is not None:
            root[:, :, count:], inverse[:, count:] = (
                root[:, :, count:] @ axes,
                axes.T @ inverse[:, count:],
            )
        mean = np.ascontiguousarray(fields.mean[:, self._vector, self._token])
        return Gaussians(
            root, mean, fields.u, fields.overlaps, fields.component, self.read
        ), inverse

    def averages(
        self, fields: Fields, nodes: Nodes, noise: float, axes: Array | None = None
    ) -> Averages:
        """Return each item's `Averages`. ``axes``, an orthogonal matrix, turns the nodes' z_y.

        If the nodes have no row for the label noise, the gradient must be linear in the label. Then
        the two values +-noise are exact.
        """
        model, r, (items, n, L) = self.model, len(self.read), fields.mean.shape
        K, scalars, sampled = model.K, len(model.first_w), len(nodes[0]) > r
        offsets = (-noise, noise) if noise and not sampled else (0.0,)
        work = self._workspace(K * L + 2 * scalars + self._example.overlap_gradient.size)

        def at(C: Array) -> Averages:
            gaussians, inverse = self._gaussians(fields, C, axes)
            sums = np.zeros((items, len(work.values) - 1)), np.zeros((items, K * L, r + K * L))
            for offset in offsets:
                if not _gradient_sums(
                    self.parts, gaussians, nodes, noise * sampled, offset, work, *sums
                ):
                    self._fail(work)
                    sums[0][:] = sums[1][:] = np.nan
            means, products = (each / len(offsets) for each in sums)
            slopes, triangle = np.zeros((items, K * L, n * L)), products[..., r:]
            slopes[..., self.read] = products[..., :r] @ inverse  # <d delta/dh>, by parts
            squares = triangle + np.tril(triangle, -1).swapaxes(1, 2)
            D, W = (
                np.einsum("cilam,lm->cia", a.reshape(items, K, L, -1, L), self._kappa)
                for a in (slopes, squares)
            )
            B, G, G2, D0 = np.split(means, K * L + scalars * np.arange(3), axis=1)
            return Averages(D, W, G, B, D0.reshape(items, K, n) if D0.size else 0 * D, G2)

        return extrapolated(at, self.covariance(fields), len(self.x))

    def losses(
        self, fields: Fields, sets: list[Nodes], axes: Array | None = None, rate: bool = False
    ) -> Array:
        """Return the `Losses`, or the error ``rate`` in their place, as (sets, items, 3)."""
        gaussians, work = (
            self._gaussians(fields, self.covariance(fields), axes)[0],
            self._workspace(),
        )
        results = np.zeros((len(sets), len(fields.C), 3))
        for nodes, sums in zip(sets, results, strict=True):
            noise = float(self.model.label_noise) * (len(nodes[0]) > len(self.read))
            if not _loss_sums(self.parts, gaussians, nodes, noise, rate, work, sums):
                self._fail(work)
                sums[:] = np.nan
        return results

    def at_points(
        self,
        h: Array,
        components: Indices,
        w: Array,
        overlaps: Array,
        given: Array | None = None,
        checked: Any = True,
    ) -> AtPoints:
        """Evaluate one student at the fields h, (r, points), against any ``given`` labels.

        Raise FunctionError for a NaN at one of the ``checked`` points.
        """
        work = self._workspace()
        work.student.w[0], work.student.overlaps[:] = w, overlaps

        def evaluate(points: Any) -> AtPoints:
            out = AtPoints(*np.zeros((4, len(components[points]))))
            labels = np.zeros(0) if given is None else given[points].copy()
            arguments = h[:, points].copy(), self.read, components[points].copy(), labels
            _at_points(self.parts, *arguments, work, out)
            return out

        found = evaluate(slice(None))
        if len(failed := np.flatnonzero(np.isnan(found.loss + found.gradient) & checked)):
            evaluate([failed[np.abs(h[:, failed]).max(axis=0).argmin()]])
            self._fail(work)
        return found
