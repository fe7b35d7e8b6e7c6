"""A teacher's own mean label tau(y), as polynomials between its jumps, and integrals over those.

The function is fitted once for each request, by `piecewise`. All methods then work from the
table, so none has to find a jump for itself, or to compile the function.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import ArrayLike, NDArray
from scipy import special

from learndyn import usercode
from learndyn.exceptions import RuleError
from learndyn.models.functions import piecewise
from learndyn.models.functions.formula import on_arrays
from learndyn.models.functions.literals import python_of
from learndyn.models.teacher import REACH, MeanLabel
from learndyn.numerics.arrays import Array

DEGREE = piecewise.DEGREE
FINEST = 2.0**-14
"""The spacing at which a function in Python is read for |y| < 8."""
NEGLIGIBLE = 1e-15
"""A part of tau below this fraction of its peak need not be resolved."""
TAIL = 9
"""The standard deviations beyond which a Gaussian has no weight."""

NODES, WEIGHTS = legendre.leggauss(16)
_TO_LEGENDRE = np.linalg.solve(
    legendre.legvander(NODES, DEGREE), chebyshev.chebvander(NODES, DEGREE)
).T
_TO_LEGENDRE[0] = np.eye(DEGREE + 1)[0]  # exactly, so that a certain label stays certain
_TO_POWERS = np.array(
    [np.pad(legendre.leg2poly(np.eye(n + 1)[n]), (0, DEGREE - n)) for n in range(DEGREE + 1)]
)


@dataclass(frozen=True, eq=False)
class Tau:
    """Between each two ``edges``, a Legendre series; beyond the outer ones, a constant."""

    edges: Array
    series: Array
    error: float = 0.0
    """A bound on the error of a Gaussian average of tau, or of y tau."""

    def __call__(self, y: ArrayLike) -> Array:
        inside = np.clip(np.asarray(y, float), self.edges[0], self.edges[-1])
        i = np.clip(np.searchsorted(self.edges, inside, "right") - 1, 0, len(self.series) - 1)
        x = 2 * (inside - self.edges[i]) / (self.edges[i + 1] - self.edges[i]) - 1
        return legendre.legval(x, np.moveaxis(self.series[i], -1, 0), tensor=False)

    def _refitted(self, function: Callable[[Array], Array], edges: Array) -> "Tau":
        half = np.diff(edges)[:, None] / 2
        values = function(edges[:-1, None] + half * (1 + NODES))
        series = (values * WEIGHTS) @ legendre.legvander(NODES, 15) * (np.arange(16) + 0.5)
        level = np.ptp(values, axis=1) == 0  # exact there, so that a certain label stays certain
        series[level] = values[level, :1] * np.eye(16)[0]
        return Tau(edges, series)

    @functools.cached_property
    def odd(self) -> "Tau":
        """(tau(y) - tau(-y))/2. A rule sees only x T, and so feels only this part."""
        edges = np.union1d(self.edges, -self.edges)
        edges = edges[np.append(True, np.diff(edges) > piecewise.INSET * np.abs(edges[1:]))]
        return self._refitted(lambda y: (self(y) - self(-y)) / 2, edges)

    @functools.cached_property
    def steps(self) -> Array:
        """The size of the jump at each panel's lower edge."""
        signs = (-1.0) ** np.arange(self.series.shape[1])
        found = np.append(0, self.series[1:] @ signs - self.series[:-1].sum(axis=1))
        return np.where(np.abs(found) > 1e-14 * np.abs(self.series).max(), found, 0)

    @functools.cached_property
    def rows(self) -> Array:
        """For kernels, each panel's two edges, its step, and its coefficients of rising powers."""
        return np.column_stack(
            [self.edges[:-1], self.edges[1:], self.steps, self.series @ _TO_POWERS]
        )

    def mean(
        self,
        other: Callable[[Array], Any],
        centre: float = 0,
        more: ArrayLike = (),
        spread: float = 1,
    ) -> float:
        """Average tau times a function, smooth but at ``more`` edges, over a Gaussian y."""
        edges = (np.append(self.edges, more) - centre) / spread
        edges = np.union1d(np.clip(edges, -TAIL, TAIL), np.arange(-TAIL, TAIL + 1))
        half = np.diff(edges)[:, None] / 2
        z = edges[:-1, None] + half * (1 + NODES)
        y = centre + spread * z
        return float(np.sum(half * WEIGHTS * _gaussian(z) * self(y) * other(y)))

    @functools.cached_property
    def _weighted(self) -> "Tau":
        edges = np.union1d(np.clip(self.edges, -TAIL, TAIL), np.arange(-TAIL, TAIL + 0.1, 0.5))
        return self._refitted(lambda y: _gaussian(y) * self(y), edges)

    def fourier(self, u: Array) -> NDArray[np.complexfloating]:
        """Return <tau exp(i u y)>. Each Legendre polynomial gives a spherical Bessel function."""
        edges, series = self._weighted.edges, self._weighted.series
        halves, centres, n = np.diff(edges) / 2, (edges[1:] + edges[:-1]) / 2, np.arange(16)
        parts = []
        for block in np.array_split(u, 1 + u.size * len(halves) // 200_000):
            total = np.zeros(block.shape, complex)
            for half in np.unique(halves):
                own = halves == half
                bessel = special.spherical_jn(n, np.abs(block[:, None]) * half)
                terms = bessel * (1j * np.sign(block[:, None])) ** n @ series[own].T
                total += 2 * half * (terms * np.exp(1j * block[:, None] * centres[own])).sum(axis=1)
            parts.append(total)
        return np.concatenate(parts)


def _gaussian(y: Array) -> Array:
    return np.exp(-y * y / 2) / math.sqrt(2 * math.pi)


def _reader(given: MeanLabel) -> Callable[[Array], Array]:
    """Return the user's function for arrays, made to name any y at which it is no mean label."""

    def evaluate(fields: Array) -> Array:
        if given.formula is not None:
            parameters = (value for _, value in sorted(given.parameters.items()))
            return formula(fields, *parameters) + 0 * fields
        found = list[float]()
        try:
            call = functools.partial(python_of(given), **given.parameters)
            found.extend(map(float, map(call, fields.tolist())))
        except (Exception, SystemExit) as error:
            cause = usercode.explain_failure(Path(given.file or given.name), error)
            raise RuleError(f"{cause}, at y = {fields[len(found)]:.6g}", "teacher", "tau") from None
        return np.array(found)

    def read(fields: Array) -> Array:
        values = evaluate(fields)
        wrong = ~(np.abs(values) <= 1 + 1e-12)
        if wrong.any():
            i = int(np.argmin(np.where(wrong, np.abs(fields), np.inf)))
            cause = f"is {values[i]:.6g} at y = {fields[i]:.6g}, but a mean label lies in [-1, 1]"
            raise RuleError(f"{given.name} {cause}", "teacher", "tau")
        return np.clip(values, -1, 1)

    formula: Any = given.formula and on_arrays(given.parsed)
    return read


def _grid() -> Array:
    near, far = np.arange(-8, 8, FINEST), np.arange(-REACH, REACH, 64 * FINEST)
    return np.append(near, far) + FINEST / math.pi


def _tabulate(given: MeanLabel) -> Tau:
    read = _reader(given)
    try:
        seen = piecewise.sample(given, read, -REACH, REACH, _grid, NEGLIGIBLE)
        fits = piecewise.cut(read, seen._replace(breaks=np.append(seen.breaks, 0.0)))
    except piecewise.Unresolved as cause:
        raise RuleError(f"{given.name} {cause}", "teacher", "tau") from None
    series = [np.pad(fit.series, (0, DEGREE + 1 - len(fit.series))) @ _TO_LEGENDRE for fit in fits]
    nearest = np.array([abs(np.clip(0, fit.low, fit.high)) for fit in fits])
    # Clusters may centre the Gaussian anywhere, so no interval's error is weighted down.
    error = float(np.array([fit.error for fit in fits]) @ (1 + nearest))
    return Tau(np.array([-REACH, *(fit.low for fit in fits[1:]), REACH]), np.array(series), error)


def table(given: MeanLabel) -> Tau:
    """Return the table of a teacher's function, as it is during this request."""
    return usercode.once_per_request(repr(given), lambda: _tabulate(given))
