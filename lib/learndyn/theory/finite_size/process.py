"""Learning as a random process of the order parameters z, and the moments of its steps.

One example changes z by F/N + F1/N^2. The exact change is a simple function of the example and of
epsilon = 1/N, so F and F1 are found as its first two Taylor coefficients.

The vectors have coordinates in an orthonormal basis of each band of the spectrum: F for the fixed
vectors, and V more for the V vectors that move. An input's part outside these gets further columns.
Its squared length is that of f N - F - V unit Gaussians, for a band with f N directions.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from learndyn.models.schedules.forms import Timeline
from learndyn.numerics import examples
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.examples import Examples
from learndyn.numerics.learner import Example, Parts, Student
from learndyn.numerics.timeline import Rates, rates_at

LARGEST_CHANGE = 3e-4
"""The Taylor coefficients come from an epsilon at which no example changes z by more."""


class Students(NamedTuple):
    """Coordinates and scalars. The last two axes are those of the examples and of the paths."""

    X: Array
    """(bands, V, columns, ...): J, and then its momentum, if any."""
    scalars: Array
    """w and the biases; and then their momenta, if any."""


class Process(ABC):
    """A network's order parameters z, as rows of an array. A stage is the model of one phase."""

    start: Array
    start_root: Array
    """Columns whose outer products sum to N times the covariance of the initial z."""
    B: Array
    """(bands, F, F + V): the fixed vectors."""
    K: int
    difference = 2e-3
    """The largest relative change of z in a finite difference."""
    signed = False
    """Whether E_g may be negative."""

    def __init__(self, model: Any, example: Example) -> None:
        self.model, self.example = model, example
        self.stage, self.timeline = model, model.timeline
        self.parts: Parts

    def intervals(self, end: float) -> Iterator[tuple[float, float]]:
        """Yield the intervals up to ``end`` in which nothing jumps, and `enter` each in turn."""
        for _, stage in self.model.stages:
            since, until = stage.interval
            for since, until, self.timeline in stage.timeline.spans(min(until, end), since):  # noqa: B020
                self.stage = stage
                self.enter(since)
                yield since, until

    @abstractmethod
    def enter(self, since: float) -> None:
        """Prepare `parts` and `velocity` for the current `stage` and `timeline`."""

    @abstractmethod
    def velocity(self, t: float, z: Array) -> Array:
        """Return dz/dt for N -> infinity, which is the mean of F."""

    @abstractmethod
    def observe(self, t: Array, z: Array, every: bool = True) -> dict[str, Array]:
        """Return the quantities for rows z at the times t: ``every`` one, or at least E_g."""

    @abstractmethod
    def check(self, t: float, z: Array) -> None:
        """Raise an exception if a row has diverged, and adapt any quadrature to the rows."""

    @abstractmethod
    def students(self, z: Array) -> Students: ...

    @abstractmethod
    def order_parameters(self, students: Students, metric: Array) -> Array:
        """Return z on a first axis. ``metric``, (bands, columns), has the axes' squared lengths."""

    @abstractmethod
    def labels(self, y: Array, components: Indices, uniforms: Array, rates: Rates) -> Array:
        """Return the labels for the fields y, given two rows of uniform numbers."""

    @abstractmethod
    def fail(self, t: float, student: Student) -> NoReturn:
        """Raise the exception for a gradient that was NaN in `example`."""

    @property
    def uniforms_needed(self) -> int:
        return examples.uniforms_needed(self.parts.inputs, self.B) + 2

    def step_coefficients(
        self, t: float, z: Array, uniforms: Array, seed: int
    ) -> tuple[Array, Array]:
        """Return F and F1, (z, examples, paths), for uniforms, (rows, examples, paths).

        In a batch, F1 includes the products of an example's step with those of the others.
        """
        rates = rates_at(self.timeline, t)._replace(flip=self.timeline.flip.at(t))
        students, count = self.students(z), uniforms.shape[1]
        gradient = self._gradient(t, students, Rates(*map(float, rates)), uniforms, seed)
        F, F1 = self._taylor(students, gradient, rates, 1.0)
        if (others := self.model.batch - 1) > 0:
            inside, outside = np.split(gradient.X, [self.B.shape[2]], axis=2)
            squares, axes = np.linalg.eigh(np.einsum("jilep,jklep->jpik", outside, outside) / count)
            outside = np.moveaxis(axes * np.sqrt(squares.clip(0))[..., None, :], 1, -1)[
                ..., None, :
            ]
            X = np.concatenate([inside.mean(axis=-2, keepdims=True), outside], axis=2)
            mean = Students(X, gradient.scalars.mean(axis=-2, keepdims=True))
            # The mean over all pairs includes each example paired with itself, which gives F1.
            pairs = count * self._taylor(students, mean, rates, 1 / count)[1]
            F1 = F1 + others * (pairs - F1.mean(axis=1, keepdims=True)) / (count - 1)
        return F, F1

    def _gradient(
        self, t: float, students: Students, rates: Rates, uniforms: Array, seed: int
    ) -> Students:
        """Return each example's gradient, with the input's outside part in L further columns."""
        inputs, shape, K = self.parts.inputs, uniforms.shape[1:], self.K
        uniforms, J = uniforms.reshape(len(uniforms), -1), students.X[:, :K, :, 0]
        xi, components = examples.draw_inputs(inputs, self.B, iter(uniforms[2:]))
        y, xi = examples.fields_along(self.B, xi), xi.reshape(*xi.shape[:3], *shape)
        x = np.einsum("jiap,jalep->ilep", J, xi, order="C")
        batch = Examples.of(x, y, self.labels(y, components, uniforms[:2], rates))
        V = np.concatenate([J, np.repeat(self.B[..., None], shape[1], axis=-1)], axis=1)
        overlaps, size = np.einsum("jiap,jkap->pik", V, V, order="C"), len(self.example.w_gradient)
        w, bias = (each.T.copy() for each in np.split(students.scalars[: size + K, 0], [size]))
        student = Student(y[0], y[0], w[:1].copy(), bias[0].copy(), np.zeros(1), overlaps[0].copy())
        arguments = student, self.example, batch, rates, seed, (w, bias, overlaps)
        if (found := examples.gradients(self.parts.loss, *arguments)) is None:
            self.fail(t, student)
        delta, of_w, along = (each.reshape(*each.shape[:-1], *shape) for each in found)
        inside = np.einsum("ilep,jalep->jiaep", delta, xi)
        if along.size:
            inside += np.einsum("ikep,jkap->jiaep", along, V)
        scaled = delta * inputs.scales[components].reshape(shape)
        outside = np.einsum("j,ilep,lm->jimep", inputs.deviations, scaled, inputs.mixing)
        scalars = np.concatenate([of_w, delta.sum(axis=1)])
        return Students(np.concatenate([inside, outside], axis=2), scalars)

    def _taylor(
        self, students: Students, gradient: Students, rates: Rates, inside: float
    ) -> tuple[Array, Array]:
        """Return F and F1. Each coordinate takes ``inside`` directions from the outside part."""
        columns, padded = self.B.shape[2], gradient.X.shape[2] - self.B.shape[2]
        X = np.pad(students.X, [(0, 0), (0, 0), (0, padded), (0, 0), (0, 0)])
        students, metric = students._replace(X=X), np.ones((len(X), columns + padded))
        start, epsilon = self.order_parameters(students, metric), 1e-5

        def change(epsilon: float) -> Array:
            directions = np.array(self.stage.bands.fractions) / epsilon
            metric[:, columns:] = directions[:, None] - inside * columns
            stepped = _update(self.stage, students, gradient, rates, epsilon, metric)
            return self.order_parameters(stepped, metric) - start

        scales = np.maximum(np.abs(start), 1)
        while (size := np.max(np.abs(once := change(epsilon)) / scales)) > LARGEST_CHANGE:
            epsilon *= max(LARGEST_CHANGE / 2 / size, 1e-3) if math.isfinite(size) else 1e-3
        twice = change(2 * epsilon)
        return (4 * once - twice) / (2 * epsilon), (twice - 2 * once) / (2 * epsilon**2)


def _update(
    model: Any, students: Students, gradient: Students, rates: Rates, epsilon: float, metric: Array
) -> Students:
    """Return the students after each example's step, as a simulation at N = 1/epsilon takes it."""
    K, size = gradient.X.shape[1], len(gradient.scalars)
    (J, P), (scalars, momenta) = np.split(students.X, [K], 1), np.split(students.scalars, [size])
    along, own = gradient
    if model.momentum_time:
        along = P = P + epsilon / model.momentum_time * (along - P)
        own = momenta = momenta + epsilon / model.momentum_time * (own - momenta)
    of_w = (np.arange(size) < size - K)[:, None, None]
    etas = np.where(of_w, rates.eta_w, rates.eta_bias)
    scalars = (1 - epsilon * rates.gamma_w * of_w) * scalars - epsilon * etas * own
    moved = (1 - epsilon * rates.gamma) * J - epsilon * rates.eta * along
    if model.normalise:
        before, after = (np.einsum("ja,jia...->i...", metric, each**2) for each in (J, moved))
        moved *= np.sqrt(before / after)[:, None]
    if model.momentum_time:
        return Students(np.concatenate([moved, P], axis=1), np.concatenate([scalars, momenta]))
    return Students(moved, scalars)


def fastest_rate(process: Process, t: float, z: Array) -> float:
    """Return the largest size of an eigenvalue of the Jacobian at one z."""
    steps = np.diag(process.difference / 100 * np.maximum(np.abs(z), 1))
    above, below = np.split(process.velocity(t, np.vstack([z + steps, z - steps])), 2)
    jacobian = np.nan_to_num((above - below) / (2 * steps.diagonal()[:, None]))
    return float(np.abs(np.linalg.eigvals(jacobian)).max())


def time_step(process: Process, t: float, z: Array, velocity: Array, stiff: float) -> float:
    """Return a step in which no row changes by more than a tenth, no mode by more than ``stiff``
    e-folds, and no schedule by much."""
    speeds = np.abs(velocity / np.maximum(np.abs(z), 1)).max(axis=1)
    rows = {0, int(speeds.argmax())}
    rate = max(10 * speeds.max(), *(fastest_rate(process, t, z[n]) / stiff for n in rows), 1e-300)
    timeline: Timeline = process.timeline
    return min(1 / rate, *((each.time_scale + _slowing(each) * t) / 8 for each in timeline))


def _slowing(schedule: Any) -> float:
    """Return how fast the time scale of a schedule grows: that of a power law does."""
    return 1 / max(abs(schedule.power), 1) if hasattr(schedule, "power") else 0.0


def runge_kutta(
    process: Process, t: float, z: Array, first: Array, dt: float, force: Any = 0.0
) -> tuple[Array, Array]:
    """Return z after a classical Runge-Kutta step under an added constant ``force``, and an
    estimate of the velocity there. ``first`` is the velocity at the start."""
    second = process.velocity(t + dt / 2, z + dt / 2 * (first + force))
    third = process.velocity(t + dt / 2, z + dt / 2 * (second + force))
    last = process.velocity(t + dt, z + dt * (third + force))
    return z + dt * ((first + 2 * second + 2 * third + last) / 6 + force), last
