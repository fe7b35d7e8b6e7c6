"""From sweeps of the mean-field equations to their limit, its error, and the effort that it needs.

A sweep errs in three ways, and each is measured:

- The step. Sweeps with n and n/2 steps are extrapolated to a step of 0. What remains is judged by
  the same extrapolation from n/2 and n/4 steps.
- Scatter. Many small sweeps give the standard deviation, which falls as copies^(-1/2).
- Bias from too few copies, which scatter does not show. It is judged by the gap between the small
  sweeps and the large one, as if it fell no faster than the scatter.
"""

import functools
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.theory.mean_field.budget import Budget, Effort

Values = Mapping[str, Array]

PROBES = 16
SHRINK = 32
"""A large sweep has this many times the copies of a probe."""
DEVIATIONS = 3.5
"""The standard deviations of scatter that an error allows for."""
ALLOWANCE = {"E_g": 1, "E_p": 1, "E_tr": 1, "log_Q": 5}
"""What the tolerance applies to, and the multiple of it that is allowed."""
SHORTFALL = dict.fromkeys(("density", "aligned_density"), math.sqrt(2) - 1)
"""The gap between two extrapolations is 2^p - 1 times an error of order step^p. For most results p
is 2, and 2 in place of 3 leaves a margin. A step rounds off a cusp of the density, where p is 1/2.
"""


@dataclass(frozen=True)
class Estimate:
    """Quantities in the limit of small steps, with the two parts of their errors."""

    values: Values
    stepping: Values
    sampling: Values
    effort: Effort

    def error(self, name: str) -> Array:
        return np.hypot(self.stepping[name], self.sampling[name])


def _extrapolate(fine: Values, coarse: Values) -> Values:
    return {name: 2 * fine[name] - coarse[name] for name in fine}


def estimate(
    sweep: Callable[[Effort, int], Values], derive: Callable[[Values], Values], effort: Effort
) -> Estimate:
    """``sweep`` gives what is extrapolated, and ``derive`` turns that into what is reported."""
    fine, middle, coarse = (sweep(replace(effort, steps=effort.steps // k), 0) for k in (1, 2, 4))
    small = replace(effort, copies=effort.copies // SHRINK)
    probes = [derive(sweep(small, number)) for number in range(PROBES)]
    values, rougher = derive(_extrapolate(fine, middle)), derive(_extrapolate(middle, coarse))
    stepping, sampling = {}, {}
    for name, large in derive(fine).items():
        found = np.array([probe[name] for probe in probes])
        scatter = found.std(axis=0, ddof=1) * math.sqrt(5 / SHRINK)  # 5 = 2^2 + 1, by extrapolation
        bias = np.abs(found.mean(axis=0) - large) / (math.sqrt(SHRINK) - 1)
        sampling[name] = DEVIATIONS * scatter + bias
        stepping[name] = np.abs(values[name] - rougher[name]) / SHORTFALL.get(name, 2)
    return Estimate(values, stepping, sampling, effort)


def converge(
    sweep: Callable[[Effort, int], Values],
    derive: Callable[[Values], Values],
    budget: Budget,
    tolerance: float,
) -> Estimate:
    """Double the steps or the copies until the tolerance is met, or warn that it was not."""
    sweep, effort = functools.cache(sweep), budget.first
    for left in range(budget.doublings, -1, -1):
        found = estimate(sweep, derive, effort)
        shares = {n: found.error(n) / ALLOWANCE[n] for n in ALLOWANCE if n in found.values}
        name = max(shares, key=lambda each: shares[each].max())
        worst = np.unravel_index(shares[name].argmax(), shares[name].shape)
        if shares[name][worst] <= tolerance:
            break
        if not left:
            warnings.warn(
                f"the mean-field method did not reach the tolerance {tolerance:g}: the error of "
                f"{name.replace('log_', 'ln ')} is up to {found.error(name)[worst]:.2g}, with "
                f"{effort.steps} steps and {effort.copies} copies. A smaller tolerance starts "
                "from more of both",
                stacklevel=2,
            )
        elif found.stepping[name][worst] > found.sampling[name][worst]:
            effort = replace(effort, steps=2 * effort.steps)
        else:
            effort = replace(effort, copies=2 * effort.copies)
    return found
