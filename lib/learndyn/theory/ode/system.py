"""The ODEs for one phase of training, with the operations that solvers need."""

import copy
from typing import Any, Self

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.dotted import RATES
from learndyn.models.field_model import FieldModel
from learndyn.models.schedules.forms import Timeline
from learndyn.models.schedules.shares import Shares
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model import divergence
from learndyn.numerics.field_model.averages import Losses, teacher_weights
from learndyn.numerics.field_model.errors import History, by_component, mean_losses
from learndyn.numerics.field_model.parts import optimiser_of
from learndyn.numerics.order_parameters import Coefficients, OdeState
from learndyn.numerics.quadrature.refinement import averager_of
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.ode import equations, symmetry
from learndyn.theory.ode.dropout import Masks
from learndyn.theory.ode.equations import Layout, OdeParameters, rhs

SMALLEST_SCALE = 1e-100
"""The lower bound on `scales`, since the product of three smaller overlaps would underflow."""


def _scheduled(parameters: OdeParameters, timeline: Timeline) -> OdeParameters:
    rates = {name: getattr(timeline, name) for name in RATES}
    constants: Any = {name: float(rate.at(0)) for name, rate in rates.items() if rate.constant}
    schedules = {name: rate.at for name, rate in rates.items() if not rate.constant}
    if isinstance(shares := timeline.shares, Shares) and shares.constant:
        constants["probabilities"] = shares.probabilities(0.0)
    elif isinstance(shares, Shares):
        schedules["probabilities"] = shares.probabilities
    return parameters._replace(values=parameters.values._replace(**constants), schedules=schedules)


class OdeSystem:
    """`rhs` with its parameters, callable as f(t, y). y is the vector that `Layout` describes.

    The averages use the quadrature ``rule``, or the closed forms if that is None.
    """

    def __init__(
        self, model: FieldModel, state: OdeState, layout: Layout, rule: QuadratureRule | None
    ) -> None:
        self.model, self.rule, self.layout, self._like = model, rule, layout, state
        self.averager = averager = averager_of(model, rule)
        # A peak or step too narrow for the nodes adds noise, of about its `share` of the averages.
        averager.tolerance = max(averager.tolerance, min(averager.unresolved().share / 10, 1e-4))
        self.start = self.vector(state)
        K, n = model.K, state.c.shape[1]
        in_c = layout.entries[layout.entries < state.c.size]
        wanted = np.isin(np.arange(n * n), in_c % (n * n)).reshape(n, n)[:K, :K]
        wanted = wanted | wanted.T | (np.eye(K, dtype=bool) & model.normalise)
        wanted |= model.preconditioned or bool(state.memory.size)
        values = Coefficients.of(model, state.overlaps.Q)
        self.eigenvalues = values.eigenvalues
        self.test_eigenvalues = np.array(model.tested.bands.values)
        structure = equations.Structure(
            layout, averager, optimiser_of(model), wanted, teacher_weights(model), Masks.of(model)
        )
        self.parameters = _scheduled(OdeParameters(values, {}, structure), model.timeline)

    @classmethod
    def full(cls, model: FieldModel, state: OdeState, rule: QuadratureRule | None = None) -> Self:
        """Return the system with every order parameter as an unknown, assuming no symmetry."""
        layout = symmetry.layout(model, state, symmetry.trivial(model, state))
        return cls(model, state, layout, rule)

    @classmethod
    def stages(
        cls, model: FieldModel, state: OdeState, rule: QuadratureRule | None = None
    ) -> list[Self]:
        """Return a system for each phase of training, reduced by the symmetries that still hold."""
        if not symmetry.is_analysed(model):
            layout = symmetry.layout(model, state, symmetry.trivial(model, state))
            return [cls(stage, state, layout, rule) for _, stage in model.stages]
        assert isinstance(model, Committee)
        preserved, odes = symmetry.of_state(model, state), []
        for _, stage in model.stages:
            preserved = symmetry.preserved(stage, state, preserved)
            layout = symmetry.layout(model, state, preserved)
            if not len(layout.entries):
                layout = symmetry.layout(model, state, symmetry.trivial(stage, state))
            odes.append(cls(stage, state, layout, rule))
        return odes

    def with_timeline(self, timeline: Timeline) -> Self:
        """Return a copy with other rates, such as those between two jumps."""
        ode = copy.copy(self)
        ode.parameters = _scheduled(self.parameters, timeline)
        return ode

    def __call__(self, t: float, y: Array) -> Array:
        return rhs(t, y, self.parameters)

    def _flat(self, y: Array) -> Array:
        return self.layout.constant + self.layout.sign * y.take(self.layout.source, axis=-1)

    def state(self, y: Array) -> OdeState:
        """Return the order parameters of y, which may have leading axes."""
        state = equations.expand_rows(y, self.layout)
        return state._replace(w=state.w.reshape(y.shape[:-1] + self._like.w.shape))

    def vector(self, state: OdeState) -> Array:
        """Return y for the order parameters. This is the inverse of `state`."""
        return state.flat()[self.layout.entries]

    def converted(self, previous: "OdeSystem", y: Array) -> Array:
        """Return y converted from the `Layout` of the previous phase of training to this one's."""
        return previous._flat(y)[..., self.layout.entries]

    def history(self, y: Array, t: Array) -> History:
        """Return the students for the rows of y, which belong to the times t."""
        state = self.state(y)
        spectra = self.eigenvalues, self.test_eigenvalues
        return History(t, state.overlaps, *map(state.covariance, spectra))

    def losses(self, y: Array) -> Losses:
        """Return the `Losses` under any keys of `test`, with the probabilities at t = 0."""
        history, tested = self.history(y[None], np.zeros(1)), self.model.tested
        return mean_losses(tested, by_component(tested, history, self.rule)[:, 0], np.zeros(()))

    def error(self, y: Array, accuracy: float = 0.0) -> float:
        """Return E_g, or 0 if overlaps of this relative accuracy cannot distinguish it from 0."""
        E_g, _, terms = self.losses(y)
        return float(E_g) if abs(E_g) >= accuracy * terms else 0.0

    def scales(self, y: Array) -> Array:
        """Return the natural size of each entry of y, or 1 where that would be 0."""
        state, K = self.state(y), self.model.K
        Q, R, w, bias = state.overlaps.scales(state.c.sum(axis=0)[K:, K:])
        c = np.zeros(state.c.shape)
        c[:, :K], c[:, K:, :K] = np.hstack([Q, R]) / len(c), R.T / len(c)
        scales = self.vector(OdeState(c, w, bias, 0 * state.memory))
        return np.where(scales > 0, np.maximum(scales, SMALLEST_SCALE), 1.0)

    def size(self, y: Array) -> float:
        Q, _, w, _ = self.state(y).overlaps
        return divergence.size(self.model, Q, w)

    def jacobian(self, y: Array) -> Array:
        """Return the Jacobian by central differences; for closed forms, good to about 1e-10."""
        steps = np.diag((5e-6 if self.averager.exact else 5e-5) * np.maximum(np.abs(y), 1))
        return (self(0, y + steps) - self(0, y - steps)).T / (2 * steps.diagonal())

    def is_physical(self, y: Array, tolerance: float) -> bool:
        """Tell whether the matrix of overlaps in each spectral band is positive semidefinite."""
        spectrum = np.linalg.eigvalsh(self.state(y).c)
        tolerance = max(tolerance, 100 * self.averager.tolerance)
        return bool(np.all(spectrum[..., 0] >= -tolerance * np.maximum(spectrum[..., -1], 1)))
