"""A committee or a `Learner` at a finite N. z is the vector of its differential equations."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np
import xarray as xr

from learndyn.models.field_model import FieldModel
from learndyn.models.options import FieldTheoryOptions
from learndyn.numerics import examples
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.field_model import divergence, errors, sampled
from learndyn.numerics.field_model.errors import History
from learndyn.numerics.field_model.parts import example_of, parts_of, report_nan
from learndyn.numerics.learner import Student
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature import refinement
from learndyn.numerics.quadrature.resolution import QuadratureRule, regression
from learndyn.numerics.timeline import Rates
from learndyn.theory.finite_size.expansion import root_of
from learndyn.theory.finite_size.learning_curves import solve
from learndyn.theory.finite_size.process import Process, Students
from learndyn.theory.ode import learning_curves, symmetric_starts, symmetry
from learndyn.theory.ode.system import OdeSystem


class FieldProcess(Process):
    """No symmetry is assumed, since the modes that break one are those that fluctuate."""

    def __init__(self, model: FieldModel) -> None:
        super().__init__(model, example_of(model))
        self.K, self._state = model.K, OdeState.initial(model)
        free = model.replace(normalise=False)  # a random start has lengths that vary between runs
        self._layout = symmetry.layout(free, self._state, symmetry.trivial(free, self._state))
        self._rule: QuadratureRule | None = None
        if not all(stage.has_closed_forms for _, stage in model.stages):
            rule = refinement.starting_rule(model, refinement.first_rule(model), 1e-3)[0]
            self._rule = replace(rule, level=max(rule.level, refinement.needs_sobol_points(model)))
            self.difference *= 10 if refinement.needs_sobol_points(model) else 1
        self.signed = model.network == "learner" or any(
            s.loss == "correlation" for s in model.variants
        )
        self._usual_size, self.stage = divergence.usual_size(model), model.stages[0][1]
        self.enter(0.0)
        self.start = self._ode.start
        self.start_root = self._random_start()
        moving = model.K * (2 if model.momentum_time else 1)
        self.B = np.pad(regression(self._state.c, model.K)[0], [(0, 0), (0, 0), (0, moving)])

    def _random_start(self) -> Array:
        """Return `start_root`. Each J_i moves by sqrt(Q_ii/N) along each coordinate."""
        K, state, columns = self.K, self._state, [0 * self.start]
        c = state.c.copy()
        c[:, :K, :K] /= 2  # both of two students contribute to their overlap
        for j, root in enumerate(root_of(c)) if self.model.start == "random" else ():
            for i, square in enumerate(state.overlaps.Q.diagonal()):
                for row in root * square**0.5:
                    change = OdeState._make(map(np.zeros_like, state))
                    change.c[j, i] += row
                    change.c[j, :, i] += row
                    columns.append(self._ode.vector(change))
        return np.transpose(columns)

    def enter(self, since: float) -> None:
        ode = OdeSystem(self.stage, self._state, self._layout, self._rule)
        values = ode.parameters.values
        values = values._replace(normalised_Q=0 * values.normalised_Q)
        ode.parameters = ode.parameters._replace(values=values)
        self._ode, self.parts = ode.with_timeline(self.timeline), parts_of(self.stage, fast=True)

    def velocity(self, t: float, z: Array) -> Array:
        return self._ode(t, z)

    def _history(self, t: Array, z: Array) -> History:
        state, stages = self._ode.state(z), self.model.stages
        stage = np.searchsorted([since for since, _ in stages], t, side="right") - 1
        spectra = np.array([(each.bands.values, each.tested.bands.values) for _, each in stages])
        return History(t, state.overlaps, *map(state.covariance, spectra[stage].swapaxes(0, 1)))

    def observe(self, t: Array, z: Array, every: bool = True) -> dict[str, Array]:
        history = self._history(t, z)
        found = errors.errors(self.model, history, self._rule).values
        if every:
            found |= sampled.roughly(self.model, history)
            found |= {k: v for k, (_, v) in history.overlaps.variables(self.model).items()}
        return found

    def check(self, t: float, z: Array) -> None:
        Q, _, w, _ = self._ode.state(z).overlaps
        largest = divergence.size(self.model, np.abs(Q).max(axis=0), np.abs(w).max(axis=0))
        if not largest <= divergence.DIVERGED_GROWTH * self._usual_size:
            raise divergence.failure(self.model, t, "the theory")
        if rule := self._rule:
            wider = refinement.widened(
                rule, *errors.extent(self.model, self._history(np.full(len(z), t), z))
            )
            if wider.spread > 1.25 * max(rule.spread, 1) or wider.shift > rule.shift + 0.5:
                self._rule = wider
                self.enter(t)

    def students(self, z: Array) -> Students:
        (c, w, bias, memory), K = self._ode.state(z), self.K
        bands, n = c.shape[1:3]
        if self.model.momentum_time:  # put the overlaps in the order J, P, B
            size = bands * K * (n + K)
            P, memory = memory[:, :size].reshape(len(z), bands, K, n + K), memory[:, size:]
            c = np.concatenate([np.concatenate([c, P[..., :n].swapaxes(-1, -2)], -1), P], -2)
            order = np.r_[:K, n : n + K, K:n]
            c = c[..., order, :][..., order]
        V = c.shape[-1] - self.B.shape[1]
        along = c[..., :V, V:] @ regression(self._state.c, K)[1]
        rest = root_of(c[..., :V, :V] - along @ along.swapaxes(-1, -2)).swapaxes(-1, -2)
        X = np.moveaxis(np.concatenate([along, rest], axis=-1), 0, -1)
        return Students(X[..., None, :], np.hstack([w, bias, memory]).T[:, None])

    def order_parameters(self, students: Students, metric: Array) -> Array:
        (X, scalars), K, (bands, F, _) = students, self.K, self.B.shape
        n, shape = K + F, X.shape[-2:]
        own = np.einsum("jia...,jka...->jik...", X * metric[:, None, :, None, None], X)
        fixed = np.einsum("jia...,jfa->jif...", X[:, :, :F], self.B[..., :F])
        rows = np.concatenate([own[:, :, :K], fixed, own[:, :, K:]], axis=2)
        c = np.zeros((bands, n, n, *shape))
        c[:, :K] = rows[:, :K, :n]  # the layout reads no entry below the diagonal
        size = self._state.w.size + K
        parts = c, scalars[:size], rows[:, K:], scalars[size:]
        flat = [each.reshape(math.prod(each.shape[:-2]), *shape) for each in parts]
        return np.concatenate(flat)[self._layout.entries]

    def labels(self, y: Array, components: Indices, uniforms: Array, rates: Rates) -> Array:
        return examples.noisy_labels(self.parts.labels, self.example, y, components, uniforms[0])

    def step_coefficients(
        self, t: float, z: Array, uniforms: Array, seed: int
    ) -> tuple[Array, Array]:
        inputs, probabilities = self.parts.inputs, self._ode.parameters.at(t).probabilities
        self.parts = self.parts._replace(
            inputs=inputs._replace(thresholds=probabilities[inputs.used].cumsum())
        )
        return super().step_coefficients(t, z, uniforms, seed)

    def fail(self, t: float, student: Student) -> NoReturn:
        report_nan(self.stage, student, self.example, diverging=True)
        raise divergence.failure(self.model, t, "the theory")


def run(model: FieldModel, options: FieldTheoryOptions) -> xr.Dataset:
    """Return the mean and the standard deviation of each quantity at a finite N."""
    closed = all(stage.has_closed_forms for _, stage in model.stages)
    solver = learning_curves.run if closed else learning_curves.quadrature

    def limit(t: Sequence[float]) -> xr.Dataset:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", symmetric_starts.OF_THE_LIMIT)
            return solver(model, FieldTheoryOptions(t=t, tolerance=options.tolerance))

    return solve(FieldProcess(model), options, limit)
