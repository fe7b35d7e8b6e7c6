"""A committee's flow in the plane of two of its order parameters.

Entries that are equal by the symmetry of the model's start move together. The other order
parameters come to rest while the two are held fixed, so the fixed points in the plane are those of
the full equations. For Q it is P = Q - R T^-1 R^T, the part outside the teachers' span, that rests.
"""

import re
from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy import integrate, optimize

from learndyn.exceptions import FunctionError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model import divergence
from learndyn.numerics.order_parameters import OdeState
from learndyn.theory.flow.plane import FixedPoint, collect
from learndyn.theory.ode.system import OdeSystem
from learndyn.theory.stability.stationary import growth_rates, newton

RELAXATION_TIME = 1e4
"""In units of 1/eta: how long the other order parameters relax before their rest is solved for."""


class _Plane:
    def __init__(self, model: Committee, names: Sequence[str]) -> None:
        self.model, self.ode = model, OdeSystem.stages(model, OdeState.initial(model))[0]
        self._inverse_T = np.linalg.pinv(self.ode.state(self.ode.start).c[0, model.K :, model.K :])
        self._zero = self.ode.state(0 * self.ode.start)
        self.held, self.signs = map(np.array, zip(*map(self._unknown, names), strict=True))
        if self.held[0] == self.held[1]:
            cause = "{} and {} stay equal, by the symmetry of the start".format(*names)
            raise FunctionError(f"{cause}. Set a perturbation", "up")
        self.free = np.setdiff1d(np.arange(len(self.ode.start)), self.held)

    def _unknown(self, name: str) -> tuple[int, float]:
        """Return the entry of the ODE's vector y that an order parameter follows, and its sign."""
        index = tuple(int(n) - 1 for n in re.findall(r"\d+", name))
        units = np.eye(len(self.ode.start))
        states = self.ode.state(units), self._zero
        moved, rest = (getattr(each.overlaps, name.partition("[")[0]) for each in states)
        slopes = (moved - rest)[(..., *index)]
        if not slopes.any():
            raise FunctionError(f"{name} never changes in this model, so it has no flow")
        entry = int(np.abs(slopes).argmax())
        return entry, slopes[entry]

    def _with_Q(self, y: Array, Q: Array) -> Array:
        state = self.ode.state(y)
        state.c[0, : self.model.K, : self.model.K] = Q
        return self.ode.vector(state)

    def _residual(self, free: Array, y: Array) -> Array:
        """Return the velocity of the free entries, with dP/dt in place of dQ/dt."""
        y = y.copy()
        y[self.free] = free
        velocity = self.ode(0, y)
        dQ, dR, *_ = self.ode.state(velocity).overlaps
        dR = dR - self._zero.overlaps.R
        along = dR @ self._inverse_T @ self.ode.state(y).overlaps.R.T
        return self._with_Q(velocity, dQ - self._zero.overlaps.Q - along - along.T)[self.free]

    def state_at(self, place: Array) -> Array | None:
        """Return the vector y at a point of the plane, or None if no student rests there."""
        y = self.ode.start.copy()
        y[self.held] = self.signs * place
        R = self.ode.state(y).overlaps.R
        y = self._with_Q(y, R @ self._inverse_T @ R.T + 0.1 * np.eye(self.model.K))
        y[self.held] = self.signs * place
        if self.free.size:
            end, bound = RELAXATION_TIME / self.model.timeline.eta.at(0), self._bound
            solver = integrate.LSODA(
                lambda t, z: self._residual(z, y), 0, y[self.free], end, rtol=1e-3
            )
            for _ in range(500):
                if solver.status != "running" or not np.abs(solver.y).max() < bound:
                    break
                solver.step()
            y[self.free] = optimize.root(self._residual, solver.y, (y,), tol=1e-12).x
            if not np.abs(self._residual(y[self.free], y)).max() < 1e-10:
                return None
        return y if self.ode.is_physical(y, 1e-9) else None

    @property
    def _bound(self) -> float:
        return divergence.WARNING_GROWTH * divergence.usual_size(self.model)

    def probe(self, *place: float) -> tuple[Array, FixedPoint | None] | None:
        if (y := self.state_at(np.array(place))) is None:
            return None
        point = None
        if (fixed := newton(self.ode, y, 0.3)) is not None:
            full = OdeSystem.full(self.model, self.ode.state(fixed))
            rates = growth_rates(full, full.jacobian(full.start))
            point = FixedPoint(self.signs * fixed[self.held], rates)
        return self.signs * self.ode(0, y)[self.held], point


def run(
    model: Committee, across: str, up: str, x: Sequence[float], y: Sequence[float]
) -> xr.Dataset:
    """Return `collect`'s dataset for the order parameters with the names ``across`` and ``up``."""
    return collect(_Plane(model, (across, up)).probe, x, y)
