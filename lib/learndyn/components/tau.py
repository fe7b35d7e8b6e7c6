"""A teacher's own mean label tau(y), as polynomials between its jumps, and integrals over those.

The function is read once for each request, at every FINEST step and wherever a fit needs more. All
methods then work from the table, so none has to find a jump for itself, or to compile the function.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike, NDArray
from scipy import special

from learndyn import usercode
from learndyn.components.arrays import Array
from learndyn.exceptions import RuleError
from learndyn.models.teacher import REACH, MeanLabel

DEGREE = 12
FINEST = 2.0**-9
"""A window of y that is narrower than this may be missed."""
TOLERANCE = 1e-11
NARROWEST = 2.0**-42
"""A panel that is still rough at this width holds a jump."""
MOST_PANELS = 4000
TAIL = 9
"""The standard deviations beyond which a Gaussian has no weight."""

NODES, WEIGHTS = legendre.leggauss(16)
_PROBES = np.cos(np.pi * np.arange(DEGREE + 3) / (DEGREE + 2))[::-1]
_FIT = np.linalg.inv(legendre.legvander(_PROBES, DEGREE + 2))
_TO_POWERS = np.array(
    [np.pad(legendre.leg2poly(np.eye(n + 1)[n]), (0, DEGREE - n)) for n in range(DEGREE + 1)]
)


@dataclass(frozen=True, eq=False)
class Tau:
    """Between each two ``edges``, a Legendre series; beyond the outer ones, a constant."""

    edges: Array
    series: Array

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
        edges = edges[np.append(True, np.diff(edges) > 8 * NARROWEST)]
        found = self._refitted(lambda y: (self(y) - self(-y)) / 2, edges)
        return Tau(edges, found.series[:, : DEGREE + 1])

    @functools.cached_property
    def steps(self) -> Array:
        """The size of the jump at each panel's lower edge."""
        signs = (-1.0) ** np.arange(self.series.shape[1])
        found = np.append(0, self.series[1:] @ signs - self.series[:-1].sum(axis=1))
        return np.where(np.abs(found) > 1000 * TOLERANCE, found, 0)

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

    def function(y: float) -> Any:
        if given.formula is not None:
            return given.parsed.value({"y": y, **given.parameters})
        own = (
            given.function
            if given.file is None
            else usercode.load(Path(given.file))[given.function]
        )
        return float(own(y, **given.parameters))

    def read(fields: Array) -> Array:
        values = np.empty(len(fields))
        for i, y in enumerate(fields.tolist()):
            try:
                values[i] = function(y)
            except (Exception, SystemExit) as error:
                cause = usercode.explain_failure(Path(given.file or given.name), error)
                raise RuleError(f"{cause}, at y = {y:.6g}", "teacher", "tau") from None
        wrong = ~(np.abs(values) <= 1 + 1e-12)
        if wrong.any():
            i = int(np.argmin(np.where(wrong, np.abs(fields), np.inf)))
            cause = f"is {values[i]:.6g} at y = {fields[i]:.6g}, but a mean label lies in [-1, 1]"
            raise RuleError(f"{given.name} {cause}", "teacher", "tau")
        return np.clip(values, -1, 1)

    return read


def _panels(
    read: Callable[[Array], Array], seen: tuple[Array, Array], edges: Sequence[float]
) -> Iterator[tuple[float, float, Array | None]]:
    """Halve panels until a series fits both its own probes and all that has been ``seen``.

    The probes reach a panel's ends, so no jump can hide between two. A jump gets no series.
    """
    pending = list(itertools.pairwise(edges))[::-1]
    for _ in range(MOST_PANELS):
        if not pending:
            return
        low, high = pending.pop()
        half, inset = (high - low) / 2, NARROWEST / 16
        values = read(np.clip(low + half * (1 + _PROBES), low + inset, high - inset))
        series = _FIT @ values if np.ptp(values) else values[0] * np.eye(len(values))[0]
        within = slice(*np.searchsorted(seen[0], [low + inset, high - inset]))
        missed = legendre.legval((seen[0][within] - low) / half - 1, series) - seen[1][within]
        error = max(np.abs(series[-2:]).sum(), np.abs(missed).max(initial=0))
        if error < TOLERANCE or (error * half < 1e-14 and np.ptp(values) < 1e-4):  # or a kink
            yield low, high, series[:-2]
        elif half < NARROWEST:
            yield low, high, None
        else:
            pending += [(low + half, high), (low, low + half)]
    raise RuleError("has too many jumps, or is too rough, to be integrated", "teacher", "tau")


def _tabulate(given: MeanLabel) -> Tau:
    read = _reader(given)
    fields = np.arange(-REACH, REACH, FINEST) + FINEST / math.pi
    seen, outer = (fields, read(fields)), [-float(REACH), 0.0, float(REACH)]
    found = list(_panels(read, seen, outer))
    if ends := [end for low, high, series in found if series is None for end in (low, high)]:
        found = list(_panels(read, seen, sorted({*outer, *ends})))  # now between the jumps
    kept = [(low, series) for low, _, series in found if series is not None]
    return Tau(np.array([*(low for low, _ in kept), REACH]), np.array([each for _, each in kept]))


def table(given: MeanLabel) -> Tau:
    """Return the table of a teacher's function, as it is during this request."""
    return usercode.once_a_request(repr(given), lambda: _tabulate(given))
