"""Extrapolating sweeps of the mean-field equations to their limit, with an error estimate.

A sweep is one solution, with given numbers of time steps and of samples (copies) of an example. It
has three sources of error, and each is measured:

- The step. Sweeps with n and n/2 steps are extrapolated to a step of 0. What remains is judged by
  the same extrapolation from n/2 and n/4 steps.
- Scatter. Many small sweeps of n/2 steps give the standard deviation, which falls as copies^(-1/2).
- Bias from too few copies, which scatter does not show. It is judged by the gap between the small
  sweeps and the large one, as if it fell no faster than the scatter.
"""

import functools
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from learndyn.exceptions import DivergenceError
from learndyn.numerics.arrays import Array
from learndyn.theory.mean_field.budget import Budget, SweepSize

Values = Mapping[str, Array]

SMALL_SWEEPS = 16
SIZE_RATIO = 32
"""The main sweep has this many times the copies of each of the `SMALL_SWEEPS` small sweeps."""
DEVIATIONS = 3.5
"""The number of standard deviations of scatter that an error estimate includes."""
ALLOWANCE = {"E_g": 1, "E_p": 1, "E_tr": 1, "log_Q": 5}
"""The quantities that the tolerance applies to, and the multiple of it that each may have."""
GAP_PER_ERROR = dict.fromkeys(("density", "aligned_density"), math.sqrt(2) - 1)
"""The difference of two extrapolations, divided by their error. It is 2^p - 1 at order step^p.

Most results have p = 2, and are divided by 1.6, not 3, for a margin. A time step rounds off a cusp
of a density, so p = 1/2 there.
"""


@dataclass(frozen=True)
class Extrapolation:
    """Results extrapolated to a time step of 0, with their errors from stepping and sampling."""

    values: Values
    stepping: Values
    sampling: Values
    size: SweepSize
    solution: Values
    """The extrapolated measurements, from which `values` are derived."""

    def error(self, name: str) -> Array:
        return np.hypot(self.stepping[name], self.sampling[name])


def _extrapolate(fine: Values, coarse: Values) -> Values:
    return {name: 2 * fine[name] - coarse[name] for name in fine}


def estimate(
    sweep: Callable[[SweepSize, int], Values],
    derive: Callable[[Values], Values],
    size: SweepSize,
    stepped: bool,
) -> Extrapolation:
    """Return ``derive(solution)`` extrapolated to a time step of 0, with its error estimates.

    ``sweep(size, n)`` gives the n-th independent solution of that size. Large batches are not
    ``stepped``: their updates are exact, and only the sampling has an error.
    """
    fine = middle = coarse = sweep(size, 0)
    if stepped:
        middle, coarse = (sweep(replace(size, steps=size.steps // k), 0) for k in (2, 4))
    small = SweepSize(size.steps // (1 + stepped), size.copies // SIZE_RATIO)
    probes = [derive(sweep(small, number)) for number in range(SMALL_SWEEPS)]
    solution = _extrapolate(fine, middle)
    values, rougher = derive(solution), derive(_extrapolate(middle, coarse))
    stepping, sampling = {}, {}
    for name, large in derive(middle).items():
        probed = np.array([probe[name] for probe in probes])
        # Extrapolation multiplies the variance by 2^2 + 1.
        scatter = probed.std(axis=0, ddof=1) * math.sqrt((1 + 4 * stepped) / SIZE_RATIO)
        bias = np.abs(probed.mean(axis=0) - large) / (math.sqrt(SIZE_RATIO) - 1)
        sampling[name] = DEVIATIONS * scatter + bias
        stepping[name] = np.abs(values[name] - rougher[name]) / GAP_PER_ERROR.get(name, 1.6)
    return Extrapolation(values, stepping, sampling, size, solution)


def converge(
    sweep: Callable[[SweepSize, int], Values],
    derive: Callable[[Values], Values],
    budget: Budget,
    tolerance: float,
) -> Extrapolation:
    """Return an `Extrapolation`, doubling the number of time steps or samples as needed.

    Warn if the budget ends before the tolerance is met.
    """
    sweep, size = functools.cache(sweep), budget.first
    stepped = not budget.model.fraction
    for left in range(budget.doublings, -1, -1):
        try:
            result = estimate(sweep, derive, size, stepped)
        except DivergenceError:
            if not (stepped and left):
                raise
            size = replace(size, steps=2 * size.steps)  # too long a step can be the cause
            continue
        unit = max(np.abs(result.values["E_g"]).max(), 1)
        errors = {
            name: result.error(name) / allowance / (unit if name.startswith("E_") else 1)
            for name, allowance in ALLOWANCE.items()
            if name in result.values
        }
        name = max(errors, key=lambda key: errors[key].max())
        worst = np.unravel_index(errors[name].argmax(), errors[name].shape)
        if errors[name][worst] <= tolerance:
            break
        if not left:
            warnings.warn(
                f"the mean-field method did not reach the tolerance {tolerance:g}: the error of "
                f"{name.replace('log_', 'ln ')} is up to {result.error(name)[worst]:.2g}, with "
                f"{size.steps} steps and {size.copies} copies. A smaller tolerance starts "
                "from more of both",
                stacklevel=2,
            )
        elif result.stepping[name][worst] > result.sampling[name][worst]:
            size = replace(size, steps=2 * size.steps)
        else:
            size = replace(size, copies=2 * size.copies)
    return result
