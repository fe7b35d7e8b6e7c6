"""Keeping the solvers from stepping over a narrow window or peak of a user's learning rule.

A formula's breakpoints and peaks in h come from interval arithmetic. A Python function is sampled
on a fine grid, and at the numbers in its code.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from learndyn.exceptions import FunctionError
from learndyn.models.functions.evaluation import numbers_in
from learndyn.models.functions.features import features
from learndyn.models.rule import OwnRule
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.rules import CompiledRule
from learndyn.numerics.perceptron.teacher import Noise
from learndyn.theory.polar.averages import MAX_U, TOLERANCE, FieldDistribution, integrals

GRID = np.arange(-8, 8, 2.0**-10)
"""Panel edges in u = h/sqrt(Q) for a rule in Python. Its samples are then 1e-4 apart."""
DENSITIES = 2, 8, 32, 128
"""The numbers of panels per doubling of u that are tried in turn."""
COARSER = 0.3, 0.37, 0.45
"""A number of panels suffices if the integrals are right even with these fractions of it."""
CLOSEST = 1e-7
"""The relative distance from a threshold in Q or rho below which steps stop shrinking."""

_ANY_LABEL = Noise(omega=1.0, blur=0.0, wedge=0.0, flip=0.25)
"""A teacher that gives weight to every h, and is cheap to evaluate."""


class NarrowFeatures:
    """Finds where a user's learning rule changes quickly, at each length and overlap of J."""

    def __init__(self, given: OwnRule, rule: CompiledRule) -> None:
        self._given, self._rule = given, rule
        self._numbers = [] if given.formula else numbers_in(given)
        self._densities: dict[tuple[int, int], int | None] = {}
        self._compared = [
            (a, b)
            for a, b in (given.parsed.compared() if given.formula else ())
            if "h" not in a.used | b.used and {"Q", "rho"} & (a.used | b.used)
        ]

    def edges(self, length: float, rho: float) -> Array:
        """Return panel edges in u = h/sqrt(Q) that resolve the rule's jumps and narrow peaks."""
        given = self._given
        if given.formula is None:
            constants = np.outer([1, 1 / length], self._numbers).ravel()
            return np.concatenate([GRID, constants * (1 - 1e-12), constants * (1 + 1e-12)])
        formula, reach = given.parsed, 2.0 ** math.ceil(math.log2(2 * MAX_U * length))
        state = length**2 * ("Q" in formula.used), rho * ("rho" in formula.used)
        located = features(formula, -reach, reach, (*state, *given.parameter_values))
        if located is None:
            raise FunctionError(f"{given.name} has too many jumps or oscillations in h", "rule")
        # An edge must not lie on a break, where a formula such as x/abs(x) has no value.
        h = located.points
        return h[:-1][np.diff(h) > 1e-13 * np.abs(h[:-1])] / length

    def panels(self, fields: FieldDistribution) -> tuple[float, Array]:
        """Return the panels per doubling of u, and any more edges, to resolve the learning rule.

        Finding the edges costs a hundred integrals. So they are found once per cell of a grid in
        ln Q and artanh(rho), to choose the number of panels; at every call only if none suffices.
        """
        cell = round(2 * math.log(fields.length)), round(2 * math.asinh(fields.rho / fields.s))
        if cell not in self._densities:
            self._densities[cell] = self._density(fields._replace(noise=_ANY_LABEL))
        if density := self._densities[cell]:
            return density, np.empty(0)
        return DENSITIES[0], self.edges(fields.length, fields.rule_rho)

    def _density(self, fields: FieldDistribution) -> int | None:
        edges = self.edges(fields.length, fields.rule_rho)
        exact, size, rounding = integrals(self._rule, fields, DENSITIES[-1], edges)
        for density in DENSITIES:
            trials = (integrals(self._rule, fields, density * fraction)[0] for fraction in COARSER)
            if all((abs(e - exact) <= 100 * (TOLERANCE * size + rounding)).all() for e in trials):
                return density
        return None

    def _thresholds(self, Q: float, rho: float) -> Iterator[tuple[float, float]]:
        """Yield pairs (a, b) such that the learning rule may change quickly where |a| = |b|."""
        for number in self._numbers:
            yield from ((Q, number), (math.sqrt(Q), number), (rho, number)) if number > 0 else ()
        known = {"Q": Q, "rho": rho, **self._given.parameters}
        yield from ((a.value(known), b.value(known)) for a, b in self._compared)

    def log_distance(self, Q: float, rho: float) -> float:
        """Return a sum that has a logarithmic singularity at each threshold in Q or rho.

        An ODE solver that also integrates this sum shortens its steps well before a threshold.
        """
        total = 0.0
        for a, b in self._thresholds(Q, rho):
            if 0 < (size := math.hypot(a, b)) < math.inf:
                total += math.log(math.hypot((abs(a) - abs(b)) / size, CLOSEST))
        return total

    def rare_part(self, Q: float, rho: float, chance: float) -> tuple[Array, Array]:
        """Return <|F| (1 + |u|)> and <F^2> for Gaussian u = h/sqrt(Q), and their rare parts.

        F is f/sqrt(Q). A rare part comes from the largest |F|, of total probability ``chance``.
        """
        length = math.sqrt(Q)
        edges = np.union1d(GRID, self.edges(length, rho))
        u, weights = (edges[1:] + edges[:-1]) / 2, np.diff(special.ndtr(edges))
        F = np.abs(np.nan_to_num(self._rule.scaled_values(u, Q, rho)))
        order = np.argsort(-F)
        terms = weights * np.array([F * (1 + np.abs(u)), F * F])
        rare = order[np.cumsum(weights[order]) < chance]
        return terms.sum(axis=1), terms[:, rare].sum(axis=1)
