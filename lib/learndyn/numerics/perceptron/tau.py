"""A user's mean label tau(y) as a piecewise polynomial, and Gaussian integrals over it.

The function is fitted once, and cached. All solvers and simulators work from that fit, so none of
them has to find its jumps or to compile it.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import ArrayLike, NDArray
from scipy import special

from learndyn import usercode
from learndyn.exceptions import FunctionError
from learndyn.models.functions import piecewise
from learndyn.models.functions.evaluation import evaluate_at
from learndyn.models.teacher import REACH, MeanLabel
from learndyn.numerics.arrays import Array
from learndyn.numerics.quadrature.gauss import legendre_panels, normal_density, normal_panels

DEGREE = piecewise.DEGREE
SPACING = 2.0**-14
"""The spacing at which a Python function is sampled for |y| < 8."""
NEGLIGIBLE = 1e-15
"""A part of tau below this fraction of its peak need not be resolved."""
TAIL = 9
"""The number of standard deviations beyond which a Gaussian's weight is negligible."""

NODES, WEIGHTS = legendre.leggauss(16)
_TO_LEGENDRE = np.linalg.solve(
    legendre.legvander(NODES, DEGREE), chebyshev.chebvander(NODES, DEGREE)
).T
_TO_LEGENDRE[0] = np.eye(DEGREE + 1)[0]  # exactly, so that tau = +-1 stays +-1
_TO_POWERS = np.array(
    [np.pad(legendre.leg2poly(np.eye(n + 1)[n]), (0, DEGREE - n)) for n in range(DEGREE + 1)]
)


@dataclass(frozen=True, eq=False)
class Tau:
    """The mean label tau(y): a Legendre series between ``edges``, and constant beyond them."""

    edges: Array
    series: Array
    """The coefficients, of shape (panels, DEGREE + 1)."""
    error: float = 0.0
    """A bound on the error of a Gaussian average of tau, or of y tau."""

    def __call__(self, y: ArrayLike) -> Array:
        inside = np.clip(np.asarray(y, float), self.edges[0], self.edges[-1])
        i = np.clip(np.searchsorted(self.edges, inside, "right") - 1, 0, len(self.series) - 1)
        x = 2 * (inside - self.edges[i]) / (self.edges[i + 1] - self.edges[i]) - 1
        return legendre.legval(x, np.moveaxis(self.series[i], -1, 0), tensor=False)

    def _refitted(self, function: Callable[[Array], Array], edges: Array) -> "Tau":
        values = function(legendre_panels(edges, len(NODES))[0])
        series = (values * WEIGHTS) @ legendre.legvander(NODES, 15) * (np.arange(16) + 0.5)
        flat = np.ptp(values, axis=1) == 0  # kept exact, so that tau = +-1 stays +-1
        series[flat] = values[flat, :1] * np.eye(16)[0]
        return Tau(edges, series)

    @functools.cached_property
    def odd(self) -> "Tau":
        """The odd part (tau(y) - tau(-y))/2. A learning rule of h = x T depends on it alone."""
        edges = np.union1d(self.edges, -self.edges)
        edges = edges[np.append(True, np.diff(edges) > piecewise.INSET * np.abs(edges[1:]))]
        return self._refitted(lambda y: (self(y) - self(-y)) / 2, edges)

    @functools.cached_property
    def steps(self) -> Array:
        """The jump of tau at the lower edge of each panel (interval between two ``edges``)."""
        signs = (-1.0) ** np.arange(self.series.shape[1])
        jumps = np.append(0, self.series[1:] @ signs - self.series[:-1].sum(axis=1))
        return np.where(np.abs(jumps) > 1e-14 * np.abs(self.series).max(), jumps, 0)

    @functools.cached_property
    def rows(self) -> Array:
        """A row per panel: its edges, its jump, and c_n of tau = sum c_n x^n, x in [-1, 1]."""
        return np.column_stack(
            [self.edges[:-1], self.edges[1:], self.steps, self.series @ _TO_POWERS]
        )

    def mean(
        self,
        other: Callable[[Array], Any],
        centre: float = 0,
        extra: ArrayLike = (),
        spread: float = 1,
    ) -> float:
        """Return <tau(y) other(y)> for a Gaussian y. ``other`` has breakpoints at ``extra``."""
        edges = (np.append(self.edges, extra) - centre) / spread
        edges = np.union1d(np.clip(edges, -TAIL, TAIL), np.arange(-TAIL, TAIL + 1))
        z, weights = normal_panels(edges, len(NODES))
        y = centre + spread * z
        return float(np.sum(weights * self(y) * other(y)))

    @functools.cached_property
    def _weighted(self) -> "Tau":
        edges = np.union1d(np.clip(self.edges, -TAIL, TAIL), np.arange(-TAIL, TAIL + 0.1, 0.5))
        return self._refitted(lambda y: normal_density(y) * self(y), edges)

    def fourier(self, u: Array) -> NDArray[np.complexfloating]:
        """Return the average of the mean label tau(y) times exp(i u y), for a unit Gaussian y.

        Each Legendre term transforms to a spherical Bessel function.
        """
        edges, series = self._weighted.edges, self._weighted.series
        halves, centres, n = np.diff(edges) / 2, (edges[1:] + edges[:-1]) / 2, np.arange(16)
        parts = []
        for block in np.array_split(u, 1 + u.size * len(halves) // 200_000):
            total = np.zeros(block.shape, complex)
            for half in np.unique(halves):
                same_width = halves == half
                bessel = special.spherical_jn(n, np.abs(block[:, None]) * half)
                terms = bessel * (1j * np.sign(block[:, None])) ** n @ series[same_width].T
                phases = np.exp(1j * block[:, None] * centres[same_width])
                total += 2 * half * (terms * phases).sum(axis=1)
            parts.append(total)
        return np.concatenate(parts)


def _evaluate(given: MeanLabel, y: Array) -> Array:
    """Return a user's tau(y). If |tau| > 1, raise FunctionError naming the y nearest to 0."""
    values = evaluate_at(given, y, "teacher", "tau")
    invalid = ~(np.abs(values) <= 1 + 1e-12)
    if invalid.any():
        i = int(np.argmin(np.where(invalid, np.abs(y), np.inf)))
        cause = f"is {values[i]:.6g} at y = {y[i]:.6g}, but a mean label lies in [-1, 1]"
        raise FunctionError(f"{given.name} {cause}", "teacher", "tau")
    return np.clip(values, -1, 1)


def _sample_fields() -> Array:
    near, far = np.arange(-8, 8, SPACING), np.arange(-REACH, REACH, 64 * SPACING)
    return np.append(near, far) + SPACING / math.pi


def _tabulate(given: MeanLabel) -> Tau:
    function = functools.partial(_evaluate, given)
    try:
        samples = piecewise.sample(given, function, -REACH, REACH, _sample_fields, NEGLIGIBLE)
        samples = samples._replace(breaks=np.append(samples.breaks, 0.0))
        fits = piecewise.fit_piecewise(function, samples)
    except piecewise.Unresolved as cause:
        raise FunctionError(f"{given.name} {cause}", "teacher", "tau") from None
    series = [np.pad(fit.series, (0, DEGREE + 1 - len(fit.series))) @ _TO_LEGENDRE for fit in fits]
    nearest = np.array([abs(np.clip(0, fit.low, fit.high)) for fit in fits])
    # Clusters may centre the Gaussian anywhere, so no interval's error is weighted down.
    error = float(np.array([fit.error for fit in fits]) @ (1 + nearest))
    return Tau(np.array([-REACH, *(fit.low for fit in fits[1:]), REACH]), np.array(series), error)


def table(given: MeanLabel) -> Tau:
    """Return the `Tau` fitted to a user's mean label, cached until `usercode.clear_cache`."""
    return usercode.cached(repr(given), lambda: _tabulate(given))
