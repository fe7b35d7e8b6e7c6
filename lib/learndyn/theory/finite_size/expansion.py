"""Small fluctuations: z is Gaussian around the limit, with the offset m/N and the covariance S/N.

With the velocity f, its Jacobian A, and b examples in a batch,

    dS/dt = A S + S A^T + Cov(F),
    dm/dt = A m + sum_ab S_ab d_a d_b f/2 + <F1> - b (A f + df/dt)/2.

The last term is the error of steps of finite length. Differences of f along the eigenvectors of S
give both A S and the second derivatives.

Three copies of (m, S) are followed. The first is the result. The second uses half of the examples,
and so shows their sampling error. The third takes its differences over the actual spread at this N,
around the shifted mean, and so shows the terms of higher order in 1/N.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.examples import sobol_points
from learndyn.theory.finite_size.process import Process, runge_kutta, time_step

EXAMPLES = 2**12
"""The number of Sobol points in each of the two halves."""
SAFE, FAILED = 0.02, 0.09
"""Bounds on `Moments.nonlinearity`. Past FAILED, paths start from the last SAFE time."""
FEW_STEPS = 50
"""Before this many examples the spread is not judged: it is large against a student of length 0."""
FLOOR = 5e-3
"""The relative error of the time steps and the finite differences."""
COPIES = RESULT, HALF, WIDE = 0, 1, 2


class Moments(NamedTuple):
    t: float
    z: Array
    m: Array
    """(copies, z)."""
    S: Array
    """(copies, z, z)."""
    nonlinearity: float = 0.0
    """The relative size of the next order in 1/N."""


def root_of(S: Array) -> Array:
    """Return rows whose outer products sum to S."""
    squares, axes = np.linalg.eigh(S)
    return np.swapaxes(axes, -1, -2) * np.sqrt(squares.clip(0))[..., None]


class Expansion:
    def __init__(self, process: Process, N: float, random: np.random.Generator) -> None:
        self.process, self.N, self._random = process, N, random
        self._points: Array | None = None
        self._largest_E_g = 0.0

    def _differences(
        self, function: Callable[[Array], Array], at: Moments, copies: Sequence[int] = COPIES
    ) -> tuple[Array, Array, Array, Array]:
        """Return the rows s of the root of S; a function's first and second derivatives along each
        s, (copies, s, values); and its derivative along m."""
        root, m = root_of(at.S[[*copies]]), at.m[[*copies]]
        directions = np.concatenate([root, m[:, None]], axis=1)
        sizes = np.abs(directions / np.maximum(np.abs(at.z), 1)).max(axis=2, keepdims=True)
        h = self.process.difference / np.maximum(sizes, 0.2)
        centres = np.tile(at.z, (len(copies), 1, 1))
        if WIDE in copies and at.t * self.N >= FEW_STEPS:
            h[-1, :-1], centres[-1] = (
                np.maximum(h[-1, :-1], (3 / self.N) ** 0.5),
                at.z + m[-1] / self.N,
            )
        rows = np.concatenate([centres, centres + h * directions, centres - h * directions], axis=1)
        values = function(rows.reshape(-1, len(at.z))).reshape(*rows.shape[:2], -1)
        middle, above, below = np.split(values, [1, 1 + directions.shape[1]], axis=1)
        slopes, curvatures = (above - below) / (2 * h), (above + below - 2 * middle) / h**2
        return root, slopes[:, :-1], curvatures[:, :-1], slopes[:, -1]

    def _change(self, at: Moments, source: tuple[Array, Array]) -> tuple[Array, Array]:
        root, slopes, curvatures, along_m = self._differences(
            lambda rows: self.process.velocity(at.t, rows), at
        )
        AS = np.einsum("csa,csb->cab", slopes, root)
        return along_m + curvatures.sum(axis=1) / 2 + source[0], AS + AS.swapaxes(1, 2) + source[1]

    def _source(self, t: float, z: Array, f: Array) -> tuple[Array, Array]:
        """Return the terms of dm/dt and dS/dt that depend on neither m nor S, for each copy."""
        process, random = self.process, self._random
        if self._points is None:
            self._points = sobol_points(process.uniforms_needed, EXAMPLES, random)
        shifts = random.integers(2**30, size=(len(self._points), 2, 1)) / 2**30
        uniforms = ((self._points[:, None] + shifts) % 1).reshape(len(shifts), -1, 1)
        F, F1 = process.step_coefficients(t, z[None], uniforms, int(random.integers(2**63)))
        F, F1 = (each.reshape(len(z), 2, EXAMPLES) for each in (F, F1))
        F = F - F.mean(axis=2, keepdims=True)
        halves = F1.mean(axis=2).T, np.einsum("ahe,bhe->hab", F, F) / EXAMPLES
        drift, noise = (
            np.array([each.mean(axis=0), each[0], each.mean(axis=0)]) for each in halves
        )
        return drift - process.model.batch * self._acceleration(t, z, f) / 2, noise

    def _acceleration(self, t: float, z: Array, f: Array) -> Array:
        """Return A f + df/dt."""
        process = self.process
        speed = np.abs(f / np.maximum(np.abs(z), 1)).max()
        h = process.difference / max(speed, 1.0)
        dt = 1e-6 * min(1, *(each.time_scale for each in process.timeline))
        above, below = process.velocity(t, np.array([z + h * f, z - h * f]))
        acceleration = (above - below) / (2 * h)
        if not all(each.constant for each in process.timeline):
            acceleration += (process.velocity(t + dt, z[None])[0] - f) / dt
        return acceleration

    def steps(self, times: Sequence[float]) -> Iterator[Moments]:
        """Yield the moments at the start and after each step. The steps land on the ``times``."""
        process, S = self.process, self.process.start_root @ self.process.start_root.T
        at = Moments(0.0, process.start, np.zeros((3, len(S))), np.array([S] * 3))
        yield at
        for _, until in process.intervals(times[-1]):
            f = process.velocity(at.t, at.z[None])[0]
            source = self._source(at.t, at.z, f)
            for stop in [*(t for t in times if at.t < t < until), until]:
                while at.t < stop:
                    dt = time_step(process, at.t, at.z[None], f[None], 0.25)
                    end = min(at.t + (stop - at.t) / math.ceil((stop - at.t) / dt), stop)
                    at, f, source = self._step(at, f, source, end if stop - end > dt / 9 else stop)
                    yield at

    def _step(
        self, at: Moments, f: Array, source: tuple[Array, Array], end: float
    ) -> tuple[Moments, Array, tuple[Array, Array]]:
        process, dt = self.process, end - at.t
        z = runge_kutta(process, at.t, at.z[None], f[None], dt)[0][0]
        process.check(end, z[None])
        f_end = process.velocity(end, z[None])[0]
        last = self._source(end, z, f_end)
        mean = (source[0] + last[0]) / 2, (source[1] + last[1]) / 2
        middle = at.t + dt / 2, (at.z + z) / 2 + dt / 8 * (f - f_end)
        stages = [((at.t, at.z), 0, source), *[(middle, dt / 2, mean)] * 2, ((end, z), dt, last)]
        m, S, dm, dS = at.m, at.S, 0 * at.m, 0 * at.S
        for (place, part, own), weight in zip(stages, (1, 2, 2, 1), strict=True):
            stage = Moments(*place, at.m + part * dm, np.nan_to_num(at.S + part * dS))
            dm, dS = self._change(stage, own)
            m, S = m + weight * dt / 6 * dm, S + weight * dt / 6 * dS
        at = Moments(end, z, m, S)
        return at._replace(nonlinearity=self._nonlinearity(at)), f_end, last

    def _relative_variance(self, at: Moments) -> float:
        """Return Var(E_g)/E_g^2. An E_g that may be negative counts at its largest size so far."""

        def E_g(rows: Array) -> Array:
            values = self.process.observe(np.full(len(rows), at.t), rows, every=False)["E_g"]
            found.append(abs(values[0]))
            return values

        found: list[float] = []
        variance = np.sum(self._differences(E_g, at, [RESULT])[1] ** 2) / self.N
        self._largest_E_g = max(self._largest_E_g, found[0])
        size = max(found[0], self._largest_E_g * (1 if self.process.signed else 1e-9), 1e-150)
        return float(variance / size**2)

    def _nonlinearity(self, at: Moments) -> float:
        if not np.isfinite(at.S).all() or not np.isfinite(at.m).all():
            return math.inf
        scales = np.maximum(np.abs(at.z), 1)
        spreads = np.sqrt(at.S.diagonal(0, 1, 2).clip(0)) / scales
        shift = np.abs(at.m[WIDE] - at.m[RESULT]) / scales / math.sqrt(self.N)
        gap = max(np.abs(spreads[WIDE] - spreads[RESULT]).max(), shift.max())
        return max(float(gap / max(spreads[RESULT].max(), 1e-6)), self._relative_variance(at))

    def has_failed(self, at: Moments) -> bool:
        return at.nonlinearity > FAILED and (
            at.t * self.N >= FEW_STEPS or at.nonlinearity == math.inf
        )

    def statistics(self, at: Moments) -> dict[str, Array]:
        """Return, for each quantity, the rows: its shift from the limit, its standard deviation,
        and the errors of both."""
        shapes: dict[str, tuple[int, ...]] = {}

        def quantities(rows: Array) -> Array:
            found = self.process.observe(np.full(len(rows), at.t), rows)
            shapes.update({name: values.shape[1:] for name, values in found.items()})
            return np.hstack([values.reshape(len(rows), -1) for values in found.values()])

        _, slopes, curvatures, along_m = self._differences(quantities, at)
        shift = (along_m + curvatures.sum(axis=1) / 2) / self.N
        spread = np.sqrt(np.sum(slopes**2, axis=1) / self.N)
        part = min(at.nonlinearity + 5 * self.process.model.batch / self.N, 1) + FLOOR
        errors = [
            2 * np.abs(e - e[RESULT]).sum(axis=0) + part * abs(e[RESULT]) for e in (shift, spread)
        ]
        errors[0] += part * spread[RESULT] / math.sqrt(self.N)
        second_order = np.sqrt(spread[RESULT] ** 2 + np.sum(curvatures[RESULT] ** 2, 0) / self.N**2)
        errors[1] += second_order - spread[RESULT]
        rows = np.array([shift[RESULT], spread[RESULT], *errors])
        parts = np.split(rows, np.cumsum([math.prod(each) for each in shapes.values()]), axis=1)
        return {k: p.reshape(4, *shapes[k]) for k, p in zip(shapes, parts, strict=False)}
