"""Large fluctuations: sampled paths of dz = f dt + Cov(F)^(1/2) dW/sqrt(N).

The noise needs no factor of Cov(F): it is a random combination of the steps F of a few examples. It
acts as a constant force during a time step. The drift of order 1/N is that of `expansion`.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from learndyn.exceptions import SolverError
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.progress import Progress
from learndyn.theory.finite_size.expansion import RESULT, SAFE, Moments, root_of
from learndyn.theory.finite_size.process import Process, runge_kutta, time_step

EXAMPLES = 4
"""The examples of each path in a time step."""
STANDARD_ERRORS = 3.5
ROUGH_LIMIT = 1e4
"""Past this N, the noise is too weak to outweigh the error of averages over Sobol points."""


class Paths:
    """Paths that start from the Gaussian of an expansion. `keep` drops those that have ended."""

    def __init__(
        self, process: Process, N: float, start: Moments, count: int, random: np.random.Generator
    ) -> None:
        if process.difference > Process.difference and N > ROUGH_LIMIT:
            raise SolverError(
                f"from t = {start.t:.4g} the fluctuations are large, and at N > {ROUGH_LIMIT:g} "
                "the error of averages over Sobol points would decide their course"
            )
        self._process, self._N, self._random, self.t = process, N, random, start.t
        noise = random.standard_normal((count, len(start.z))) / math.sqrt(N)
        self.z = (
            start.z + start.m[RESULT] / N + np.einsum("ps,sa->pa", noise, root_of(start.S[RESULT]))
        )

    def keep(self, chosen: Mask) -> None:
        self.z = self.z[chosen]

    def steps(self, times: Sequence[float]) -> Iterator[None]:
        """Yield after each step. The steps land on the ``times``."""
        process, dt = self._process, math.inf
        progress = Progress(times[-1] - self.t, " time units", "solving")
        try:
            for _, until in process.intervals(times[-1]):
                for stop in [*(t for t in times if self.t < t < until), until]:
                    while self.t < stop:
                        f = process.velocity(self.t, self.z)
                        dt = min(time_step(process, self.t, self.z, f, 0.6), 2 * dt, 1 + self.t / 8)
                        count = math.ceil((stop - self.t) / dt)
                        self._step(f, length := (stop - self.t) / count)
                        self.t = self.t + length if count > 1 else stop
                        process.check(self.t, self.z)
                        progress.add(length)
                        yield
        finally:
            progress.close()

    def _step(self, f: Array, dt: float) -> None:
        process, random, N = self._process, self._random, self._N
        uniforms = random.random((process.uniforms_needed, EXAMPLES, len(f))).clip(1e-16)
        middle, seed = self.z + dt / 2 * f, int(random.integers(2**63))
        F, F1 = process.step_coefficients(self.t + dt / 2, middle, uniforms, seed)
        weights = random.standard_normal(F.shape[1:]) / math.sqrt((EXAMPLES - 1) * N * dt)
        force = np.einsum("aep,ep->pa", F, weights - weights.mean(axis=0)) + F1.mean(axis=1).T / N
        self.z, last = runge_kutta(process, self.t, self.z, f, dt, force)
        self.z -= process.model.batch * (last - f) / (2 * N)


def statistics(values: Array) -> Array:
    """Return the rows: the mean over paths, the standard deviation, and the errors of both.

    Each error has a part for the sampling, and one for the Gaussian start and the time steps.
    """
    count, mean, spread = len(values), values.mean(axis=0), values.std(axis=0, ddof=1)
    fourth = np.mean((values - mean) ** 4, axis=0)
    of_spread = np.sqrt((fourth - spread**4).clip(0) / count) / (2 * spread + 1e-300)
    errors = (STANDARD_ERRORS * each + SAFE * spread for each in (spread / count**0.5, of_spread))
    return np.array([mean, spread, *errors])
