"""The method ``subspace``: large batches from a fixed set of Gaussian inputs that is never stored.

The inputs are drawn only along the directions that the student has taken, which is exact at any N
(Y. M. Lu, "Householder Dice", 2021). A mixture's input is mean + s z, and tokens are mixtures of
independent z, so it is enough to describe the p L vectors z. Each band of the spectrum keeps

    axes    an orthonormal basis: that of the start, and at most K more vectors for each update
    F       (axes, p L): the component of each z along each axis

and all share Phi, an orthonormal basis for the past vectors of deltas, (delta_i of each z). The sum
of the z with the coefficients of a row of Phi lies within the axes. So only the part of an update's
deltas outside Phi meets components that have not been drawn, and it opens new axes.
"""

import math

import numpy as np

from learndyn.numerics import examples
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.examples import Examples
from learndyn.numerics.learner import Example, Gradient, Labels, Parts, Student
from learndyn.numerics.random import SPACING
from learndyn.numerics.timeline import Piece, Rates, part_of, rates_of
from learndyn.numerics.vectors import add_product, products
from learndyn.simulators import step
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.order import Order
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FAILED, FINISHED, OUT_OF_BOUNDS, Bounds, Outcome
from learndyn.simulators.training import Start, Trainer

DEPENDENT = 1e-13
"""A vector with less than this fraction of its length outside Phi counts as lying within it."""


@kernel()
def _draw_labels(
    labels: Labels, example: Example, rows: Array, rates: Rates, key: np.uint64
) -> None:
    """Fill the last of ``rows`` with labels. The others hold the fields y and the component."""
    for p in range(rows.shape[1]):
        for a in range(len(example.y)):
            example.y[a] = rows[a, p]
        rows[-1, p] = labels.draw_label(example, int(rows[-2, p]), rates, key, p * SPACING)[0]


@kernel(_nrt=False)
def _finish_update(
    parts: Parts,
    student: Student,
    gradient: Gradient,
    lengths: Array,
    piece: Piece,
    bounds: Bounds,
) -> Outcome:
    rates = rates_of(piece, piece.start)
    if not step.finish_update(parts, student, gradient, lengths, rates, piece.batch):
        return FAILED, piece.start
    step.refresh_overlaps(student)
    outside = step.is_out_of_bounds(student.J, student.w, bounds, piece.stop, piece.batch)
    return OUT_OF_BOUNDS if outside else FINISHED, piece.stop


def _remove_projection(vectors: Array, basis: Array) -> Array:
    """Remove in place the vectors' parts along an orthonormal basis; return those components."""
    along = products(vectors, basis)
    add_product(vectors, -along, basis)
    return along


class SubspaceTrainer(Trainer):
    max_updates = 1

    def __init__(self, plan: Plan, run: SingleRun, start: Start) -> None:
        (bands, K, first), model = start.J.shape, plan.model
        width = first + K * plan.last_update
        J, B = (np.zeros((each.shape[1], bands, width)) for each in start[:2])
        J[..., :first], B[..., : first - K] = start.J.swapaxes(0, 1), start.B.swapaxes(0, 1)
        band = np.arange(bands).repeat(width)
        super().__init__(plan, start, J.reshape(K, -1), B.reshape(len(B), len(band)), band)
        self.student.overlaps[:K] = products(self.student.J, np.vstack(self.student[:2]))
        self.student.overlaps[:, :K] = self.student.overlaps[:K].T
        self.set_size = p = round(model.alpha * plan.N)
        self._plan, self._first, self._random = plan, first, run.generator(1)
        self._inputs = inputs = plan.stages[0].parts.inputs
        keys, L = self._random.integers(2**64, size=2, dtype=np.uint64), model.token_count
        self._order = Order(model, p, keys[0])
        self._F, self._Phi = np.empty((bands, width, L * p)), np.empty((width - first, L * p))
        self._F[:, :first], self._pushes = self._random.standard_normal((bands, first, L * p)), 0
        components = inputs.used[np.searchsorted(inputs.thresholds[:-1], self._random.random(p))]
        self._scales = inputs.scales[components]
        self._shifts = np.ascontiguousarray(inputs.means[components].T)
        """(F, L, p), or empty: each input's mean and spikes, as multiples of the fixed vectors."""
        if len(inputs.spikes):
            spikes = inputs.mixing @ self._random.standard_normal((len(B), L, p))
            spikes *= inputs.spikes[:, None, None]
            self._shifts = spikes + self._shifts if len(self._shifts) else spikes
        y = self._fields(self.student.B)[: len(self.example.y)]
        self._labelled = np.vstack([y, components, np.empty(p)])
        rates = Rates(flip=plan.timeline.flip.at(0.0))
        _draw_labels(plan.stages[0].parts.labels, self.example, self._labelled, rates, keys[1])

    def _fields(self, vectors: Array) -> Array:
        """Return the field of each vector on each token, (len(vectors) L, p)."""
        axes, inputs, (bands, width, size) = self._first + self._pushes, self._inputs, self._F.shape
        total, by_band = np.zeros((len(vectors), size)), vectors.reshape(-1, bands, width)
        for j, deviation in enumerate(inputs.deviations):
            add_product(total, deviation * by_band[:, j, :axes], self._F[j, :axes])
        by_token = total.reshape(len(vectors), len(inputs.mixing), self.set_size)
        fields = np.einsum("lm,imp->ilp", inputs.mixing, by_token) * self._scales
        if len(self._shifts):
            fields += np.einsum("if,flp->ilp", products(vectors, self.student.B), self._shifts)
        return fields.reshape(-1, self.set_size)

    def fixed_set(self, J: Array) -> Array:
        return np.vstack([self._fields(np.ascontiguousarray(J)), self._labelled])

    def advance(self, stage: Stage, piece: Piece, bounds: Bounds) -> Outcome:
        piece, student = part_of(piece, piece.start, piece.start + 1), self.student
        visits = np.bincount(self._order.numbers(piece), minlength=self.set_size)
        used = np.flatnonzero(visits)
        rows = self._fields(student.J), self._labelled[:-2], self._labelled[-1]
        batch = Examples(*(each.take(used, axis=-1) for each in rows))
        rates = rates_of(piece, piece.start)
        found = examples.gradients(stage.parts.loss, student, self.example, batch, rates)
        if found is None:
            return FAILED, piece.start
        delta = np.zeros((*found.delta.shape[:2], self.set_size))
        delta[..., used] = found.delta * visits[used]
        self.gradient.bias[:] = delta.sum(axis=(1, 2))
        self.gradient.w[0] = np.sum(found.w * visits[used], axis=-1)
        self.gradient.overlaps[:] = np.sum(found.overlaps * visits[used], axis=-1)
        self._sum_inputs(delta)
        return _finish_update(stage.parts, student, self.gradient, self.lengths, piece, bounds)

    def _sum_inputs(self, delta: Array) -> None:
        """Set the gradient of J to the sum of delta xi over the set, for delta, (K, L, p)."""
        K, inputs, known = len(delta), self._inputs, self._first + self._pushes
        pushes = np.einsum("ilp,lm->imp", delta * self._scales, inputs.mixing, order="C")
        pushes, G = pushes.reshape(K, -1), self.gradient.J.reshape(K, len(self._F), -1)
        G[:] = 0.0
        for j, F in enumerate(self._F):
            G[:, j, :known] = products(pushes, F[:known])
        H = self._extend_basis(pushes)
        new, Phi = H.shape[1], self._Phi[: self._pushes]
        for j, size in enumerate(self._plan.band_sizes):
            # Bartlett's decomposition of the new rows of Phi times the components not yet drawn.
            root = np.tril(self._random.standard_normal((new, new)), -1)
            root += np.diag(np.sqrt(self._random.chisquare(size - known - np.arange(new))))
            G[:, j, known : known + new] = H @ root
            rows = self._random.standard_normal(out=self._F[j, known : known + new])
            _remove_projection(rows, Phi)
            add_product(rows, root.T.copy(), Phi[len(Phi) - new :])
        G *= inputs.deviations[:, None]
        if len(self._shifts):
            along = np.einsum("ilp,flp->if", delta, self._shifts, order="C")
            add_product(self.gradient.J, along, self.student.B)

    def _extend_basis(self, pushes: Array) -> Array:
        """Extend Phi to span the pushes. Return their components along its new rows, (K, new)."""
        old, H = self._pushes, np.zeros((len(pushes), len(pushes)))
        lengths = np.sqrt(products(pushes, pushes).diagonal())
        for i, push in enumerate(pushes[:, None]):
            for _ in range(2):  # the second pass removes the rounding errors of the first
                along = _remove_projection(push, self._Phi[: self._pushes])
                H[i, : self._pushes - old] += along[0, old:]
            if (rest := math.sqrt(products(push, push).item())) > DEPENDENT * lengths[i]:
                H[i, self._pushes - old], self._Phi[self._pushes] = rest, push[0] / rest
                self._pushes += 1
        return H[:, : self._pushes - old]
