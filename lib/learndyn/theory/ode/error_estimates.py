"""Estimating a result's numerical error from controls: less accurate results of the same kind."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model.errors import History
from learndyn.numerics.field_model.sampled import sampled
from learndyn.numerics.quadrature import refinement
from learndyn.numerics.quadrature.resolution import QuadratureRule

FINEST_SAMPLED = 2e-3
"""The smallest relative error to which E_class and the measures are refined."""


class Result(NamedTuple):
    """The variables that a solver computed, and what is needed to estimate their accuracy."""

    data: xr.Dataset
    C: Array
    bias: Array
    """The means of the student's fields. A finer quadrature must cover these, and C."""
    warning: str = ""
    """A warning to issue only if this result is the one returned to the user."""
    floor: float = 0.0
    """The smallest error to report for a variable, relative to its scale."""
    scales: Mapping[str, Array] = {}
    """The natural size of a variable's entries; by default its largest value."""
    history: History | None = None
    """The student, if the result is a learning curve. It then gains any E_class and measures."""


def _largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def _scale(result: Result, name: str) -> Array | float:
    return result.scales.get(name, _largest(result.data[name].values))


def _gaps(result: Result, controls: Sequence[Result], names: Sequence[str]) -> dict[str, Array]:
    """Return each named variable's error estimate, from the less accurate results ``controls``."""
    gaps = {}
    for name in (name for name in names if name in result.data):
        values = result.data[name].values
        gap = refinement.gap(values, [control.data[name].values for control in controls])
        if "t" in result.data[name].dims:  # two curves may cross, so the adjacent times count too
            size = np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True)
            with np.errstate(all="ignore"):
                earlier = gap[:-1] * np.minimum(size[1:] / size[:-1], 1)
                later = gap[1:] * np.minimum(size[:-1] / size[1:], 1)
            gap[1:] = np.fmax(gap[1:], earlier)
            gap[:-1] = np.fmax(gap[:-1], later)
        gaps[name] = gap
    return gaps


def relative_error(result: Result, controls: Sequence[Result], names: Sequence[str]) -> float:
    """Return the largest numerical error of these variables, each relative to its largest value."""
    worst = 0.0
    for name, gap in _gaps(result, controls, names).items():
        scale, largest = _scale(result, name), _largest(result.data[name].values)
        if (excess := np.nanmax(gap - result.floor * scale, initial=0)) > 0:
            if largest < excess:  # it may be 0 throughout, as R is for an even target
                largest = _largest(np.array(scale))
            worst = max(worst, excess / (largest or excess))
    return worst + result.floor


def with_errors(
    result: Result, controls: Sequence[Result], names: Sequence[str], unresolved: float = 0.0
) -> xr.Dataset:
    """Issue the result's warning, and return its data with ``NAME_error`` for each name.

    ``unresolved`` is a further relative error, which the controls share and so cannot reveal.
    """
    if result.warning:
        warnings.warn(result.warning, stacklevel=3)
    data, floor = result.data.copy(), result.floor + unresolved
    for name, gap in _gaps(result, controls, names).items():
        data[f"{name}_error"] = data[name].dims, gap + floor * _scale(result, name)
    return data


def by_quadrature(
    model: FieldModel,
    compute: Callable[[QuadratureRule], Result],
    names: Sequence[str],
    tolerance: float | None = None,
    rule: QuadratureRule | None = None,
) -> xr.Dataset:
    """Return the dataset of ``compute``, with the quadrature refined until ``names`` converge.

    Each of those variables gains a ``NAME_error``. Warn if the tolerance is not reached.
    """
    refined = refinement.refine(
        model,
        compute,
        lambda result, controls: relative_error(result, controls, names),
        tolerance=tolerance,
        widen=lambda rule, result: refinement.widened(rule, result.C, result.bias),
        rule=rule,
    )
    data = with_errors(refined.result, refined.controls, names, refined.unresolved)
    if history := refined.result.history:
        others = [control.history for control in refined.controls if control.history]
        found, warning = sampled(model, history, max(refined.tolerance, FINEST_SAMPLED), others)
        data = data.assign({name: ("t", values) for name, values in found.items()})
        if warning:
            warnings.warn(warning, stacklevel=3)
    if not refined.error <= refined.tolerance:
        warnings.warn(
            f"the quadrature did not reach the tolerance {refined.tolerance:g}: with its finest "
            f"rule, a result may be off by {refined.error:.2e} of the largest value",
            stacklevel=3,
        )
    return data


def evaluate(
    model: FieldModel, compute: Callable[[QuadratureRule | None], Result], names: str
) -> xr.Dataset:
    """Return the dataset of ``compute``: by closed forms if there are any, else by quadrature.

    By quadrature, each of the space-separated ``names`` gets a ``NAME_error``. With closed forms,
    only the variables in `Result.scales` do.
    """
    if not model.has_closed_forms:
        return by_quadrature(model, compute, names.split())
    result = compute(None)
    return with_errors(result, [result], list(result.scales))
