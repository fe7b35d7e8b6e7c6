"""An implicit solver for wide spectra, whose time and memory are linear in the bands.

The bands couple only through the fields' covariance C. With C as further unknowns, the Jacobian has
a block for each band and a few full rows and columns, and so does its sparse factorisation.
"""

import numpy as np
from scipy import integrate, sparse

from learndyn.numerics.arrays import Array
from learndyn.numerics.timeline import rates_at
from learndyn.theory.ode import equations
from learndyn.theory.ode.system import Flow

TOLERANCE = 1e-11
WIDE, LONG = 30, 1000
"""The ratio of the eigenvalues, and the run in the fastest band's times, past which it pays."""
SMALLEST_SEED = 1e-7
"""An implicit method damps a growing mode that lies near its tolerance."""


def suits(course: list[tuple[float, Flow]], end: float) -> bool:
    """Tell whether to follow these phases implicitly."""
    flows = [flow for _, flow in course]
    first = flows[0]
    if len(first.world.bands[0]) == 1 or first.model.fraction:
        return False
    if not all(flow.means.exact or flow.means.smooth for flow in flows):
        return False
    sizes = np.abs(np.concatenate([[0], *map(np.ravel, first.state(first.start).overlaps)]))
    gaps = np.diff(np.unique(sizes))
    if np.any((gaps > 1e-14) & (gaps < SMALLEST_SEED)) or np.any((sizes > 0) & (sizes < 1e-13)):
        return False
    return any(
        values.max() > WIDE * values[values > 0].min()
        and values.max() * flow.model.timeline.eta.peak(end) * end > LONG
        for flow in flows
        for values in [flow.world.bands[0]]
    )


class Bordered:
    """A flow with the students' rows of C appended to y."""

    def __init__(self, flow: Flow) -> None:
        self.flow, count = flow, len(flow.start)
        values, fields = flow.world.bands[0], flow.model.K + flow.model.teachers
        self._pairs = [(i, a) for i in range(flow.model.K) for a in range(i, fields)]
        self._scale = 1e-6 / values.max()  # so small that no full row is taken as a pivot
        self._place = np.where(flow.band >= 0, flow.entries % fields**2, -1)
        # A point whose entries are their own numbers shows which y each entry of c follows.
        c = (flow.state(np.arange(1.0, count + 1)).c - flow.state(np.zeros(count)).c).round()
        c = np.array([c[:, i, a] for i, a in self._pairs], dtype=int)
        rows, bands = np.nonzero(c)
        entries = self._scale * values[bands] * np.sign(c[rows, bands])
        self._sums = sparse.csr_array(
            (entries, (rows, np.abs(c[rows, bands]) - 1)), shape=(len(c), count)
        )

    def extended(self, y: Array) -> Array:
        return np.concatenate([y, self._sums @ y])

    def __call__(self, t: float, x: Array) -> Array:
        return self.extended(self.flow(t, x[: len(self._place)]))

    def jacobian(self, t: float, x: Array) -> sparse.csc_array:
        flow, count, h = self.flow, len(self._place), 1e-7
        y, rates = x[:count], rates_at(flow.timeline, t)
        z = flow.vector(y)
        C = equations.covariance(flow.world, z)
        averages = flow.averages(C, z)
        base, parts = flow.change(rates, z, averages), []
        for place in np.unique(self._place[self._place >= 0]):  # in all bands at once
            chosen, column = self._place == place, np.full(flow.band.max() + 2, -1)
            column[flow.band[chosen]] = np.flatnonzero(chosen)
            rows = np.flatnonzero(column[flow.band] >= 0)
            slope = (flow.change(rates, flow.vector(y + h * chosen), averages) - base) / h
            parts.append((slope[rows], rows, column[flow.band[rows]]))
        every = np.arange(count)
        for n in np.flatnonzero(self._place < 0).tolist():
            slope = (flow(t, y + h * (every == n)) - base) / h
            parts.append((slope, every, np.full(count, n)))
        for n, (i, a) in enumerate(self._pairs):
            moved = C.copy()
            moved[i, a] = moved[a, i] = C[i, a] + h
            slope = (flow.change(rates, z, flow.averages(moved, z)) - base) / (h * self._scale)
            parts.append((slope, every, np.full(count, count + n)))
        slopes, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        top = sparse.csr_array((np.nan_to_num(slopes), (rows, columns)), shape=(count, len(x)))
        return sparse.vstack([top, self._sums @ top], format="csc")


def solver(
    flow: Flow, t: float, y: Array, end: float, tolerance: float, scales: Array
) -> integrate.OdeSolver:
    """Return a solver whose first unknowns are y, which have these natural sizes."""
    bordered = Bordered(flow)
    x = bordered.extended(y)
    atol = tolerance * np.append(scales, np.full(len(x) - len(y), scales.max()))
    return integrate.BDF(bordered, t, x, end, rtol=tolerance, atol=atol, jac=bordered.jacobian)
