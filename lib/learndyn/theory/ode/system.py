"""The equations as a flow on a vector: of all order parameters, or of those a symmetry leaves."""

from typing import Any

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.schedules.forms import Timeline
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.averages import ClosedForms, Losses
from learndyn.numerics.committee.divergence import size
from learndyn.numerics.committee.errors import losses_at
from learndyn.numerics.committee.parts import optimiser_of
from learndyn.numerics.learner import Averages
from learndyn.numerics.quadrature.refinement import averager_of
from learndyn.numerics.quadrature.resolution import Rule
from learndyn.numerics.timeline import Rates, rates_at
from learndyn.theory.ode import equations, symmetry
from learndyn.theory.ode import state as places
from learndyn.theory.ode.state import State
from learndyn.theory.ode.symmetry import Symmetry

SMALLEST_SCALE = 1e-100
"""The product of three such overlaps would underflow."""


class Flow:
    """dy/dt in one phase, where each y stands for a class of the entries of z.

    With a batch fraction, an update adds that fraction of dy/dt. With a rule, the averages are by
    quadrature; else they are the closed forms.
    """

    def __init__(
        self,
        model: Committee,
        state: State,
        kept: Symmetry,
        rule: Rule | None,
        whole: Committee | None = None,
    ) -> None:
        """``whole`` is the model of which this is a phase."""
        self.model, self.means, self.rule = model, averager_of(model, rule), rule
        # A feature that the nodes do not resolve makes the equations ripple by about its share.
        self.means.tolerance = max(self.means.tolerance, min(self.means.missed().share / 10, 1e-4))
        self.world = equations.World.of(model, state.overlaps.Q)
        self.timeline = model.timeline
        self._shapes = [part.shape for part in state]
        self._ends = np.cumsum([part.size for part in state]).tolist()
        z, (block, band) = places.flat(model, state), places.blocks(model, len(state.c))
        stages, (K, fields) = [m for _, m in (whole or model).stages], (model.K, state.c.shape[1])
        moving = block <= places.R
        moving |= (block == places.W) & any(stage.trains_w for stage in stages)
        moving |= (block == places.BIAS) & any(stage.timeline.eta_bias for stage in stages)
        if model.normalise and len(state.c) == 1:
            moving[np.arange(K) * (fields + 1)] = False
        moving &= kept.sign != 0
        _, first, index = np.unique(kept.classes[moving], return_index=True, return_inverse=True)
        self.entries = np.flatnonzero(moving)[first]
        """Where in z each y stands."""
        self.band = band[self.entries]
        self._index, self._sign = np.zeros(len(z), dtype=np.int64), np.zeros(len(z))
        self._index[moving] = index
        self._sign[moving] = kept.sign[moving] * kept.sign[self.entries][index]
        self._fixed = np.where(moving, 0, z)
        chosen = np.isin(np.arange(fields**2), self.entries[self.band >= 0] % fields**2)
        chosen = chosen.reshape(fields, fields)[:K, :K]
        self._wanted = (
            chosen | chosen.T | (np.eye(K, dtype=bool) & model.normalise) | model.preconditioned
        )
        self._optimiser = optimiser_of(model)
        self.start: Array = z[self.entries]
        self._closed: tuple[Any, ...] = ()
        if isinstance(self.means, ClosedForms):
            chart = self._fixed, self._sign, self._index, self.entries
            self._closed = self.means.g, self.world, self._optimiser, self._wanted, chart

    @classmethod
    def full(cls, model: Committee, state: State, rule: Rule | None = None) -> "Flow":
        """Return the flow of all independent order parameters."""
        return cls(model, state, symmetry.none(model, state), rule)

    @classmethod
    def symmetric(cls, model: Committee, state: State, rule: Rule | None = None) -> "Flow":
        """Return the flow that keeps, exactly, every equality that the equations keep."""
        return cls.course(model, state, rule)[0][1]

    @classmethod
    def course(
        cls, model: Committee, state: State, rule: Rule | None = None
    ) -> list[tuple[float, "Flow"]]:
        """Return the symmetric flow of each phase, after its time. `carried` joins them."""
        kept, found = symmetry.at_start(model, state), []
        for since, stage in model.stages:
            kept = symmetry.kept(stage, state, kept)
            flow = cls(stage, state, kept, rule, model)
            if not len(flow.start):
                flow = cls(stage, state, symmetry.none(stage, state), rule, model)
            found.append((since, flow))
        return found

    @property
    def timeline(self) -> Timeline:
        """The model's, or the smooth part of it that is being followed."""
        return self._timeline

    @timeline.setter
    def timeline(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._steady = rates_at(timeline, 0) if all(rate.constant for rate in timeline) else None

    def vector(self, y: Array) -> Array:
        """Return z at one point, or at each of an array of them."""
        return self._fixed + self._sign * y.take(self._index, axis=-1)

    def rhs(self, t: float, y: Array, parameters: Rates | None = None) -> Array:
        """Return dy/dt. By default the parameters are those of the model's schedules at t."""
        rates = parameters or self._steady or rates_at(self._timeline, t)
        if self._closed:
            equations.in_closed_form(y, dy := np.empty(len(y)), rates, *self._closed)
            return dy
        z = self.vector(y)
        return self.change(rates, z, self.averages(equations.covariance(self.world, z), z))

    __call__ = rhs

    def averages(self, C: Array, z: Array) -> Averages:
        """Return the averages of the step's direction, for fields with the covariance C."""
        return equations.averaged(self.means, self._optimiser, self.world, C, z, self._wanted)

    def change(self, rates: Rates, z: Array, averages: Averages) -> Array:
        return equations.change(self.world, z, rates, averages)[self.entries]

    def state(self, y: Array) -> State:
        z, ends = self.vector(y), self._ends
        parts = zip([0, *ends], ends, self._shapes, strict=False)
        return State(*[z[..., a:b].reshape(y.shape[:-1] + shape) for a, b, shape in parts])

    def point(self, state: State) -> Array:
        """The inverse of `state`."""
        return places.flat(self.model, state)[self.entries]

    def carried(self, before: "Flow", y: Array) -> Array:
        """Return the point, or each point, that y is in the flow of the phase before."""
        return before.vector(y)[..., self.entries]

    def losses(self, y: Array) -> Losses:
        state = self.state(y)
        return losses_at(self.means, state.covariance(self.world.bands[0]), state.overlaps)

    def error(self, y: Array, accuracy: float = 0.0) -> float:
        """Return E_g, which is 0 where overlaps of this accuracy cannot tell."""
        E_g, _, terms = self.losses(y)
        return float(E_g) if abs(E_g) >= accuracy * terms else 0.0

    def scales(self, y: Array) -> Array:
        """Return the natural size of each entry of y, which is 1 if its unit has no length."""
        state = self.state(y)
        K, T = self.model.K, state.c.sum(axis=0)[self.model.K :, self.model.K :]
        Q, R, w, bias = state.overlaps.scales(T)
        c = np.zeros(state.c.shape)
        c[:, :K], c[:, K:, :K] = np.hstack([Q, R]) / len(c), R.T / len(c)
        found = self.point(State(c, w, bias))
        return np.where(found > 0, np.maximum(found, SMALLEST_SCALE), 1.0)

    def size(self, y: Array) -> float:
        Q, _, w, _ = self.state(y).overlaps
        return size(Q, w)

    def jacobian(self, y: Array) -> Array:
        """Return the Jacobian by central differences; for closed forms, good to about 1e-10."""
        steps = np.diag((5e-6 if self.means.exact else 5e-5) * np.maximum(np.abs(y), 1))
        return np.transpose([(self(0, y + h) - self(0, y - h)) / (2 * h.sum()) for h in steps])

    def is_real(self, y: Array, slack: float) -> bool:
        """Tell whether some vectors have these overlaps, as far as the averages can tell."""
        spectrum = np.linalg.eigvalsh(self.state(y).c)
        slack = max(slack, 100 * self.means.tolerance)
        return bool(np.all(spectrum[..., 0] >= -slack * np.maximum(spectrum[..., -1], 1)))
