"""Estimating the error of a result by comparing it with controls: less accurate results."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.quadrature import refinement
from learndyn.numerics.quadrature.resolution import Rule


class Result(NamedTuple):
    """The variables that a method computed, and what is needed to estimate their errors."""

    data: xr.Dataset
    C: Array
    bias: Array
    """With C, the states that were visited. A finer quadrature rule must cover them."""
    warning: str = ""
    """Shown only if this becomes the final result."""
    floor: float = 0.0
    """The smallest error to report for a variable, relative to its scale."""
    scales: Mapping[str, Array] = {}
    """The natural size of a variable's entries; by default its largest value."""


def _largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def _scale(result: Result, name: str) -> Array | float:
    return result.scales.get(name, _largest(result.data[name].values))


def _gaps(result: Result, controls: Sequence[Result], names: Sequence[str]) -> dict[str, Array]:
    """Return the error that the controls suggest for each named variable that the result has."""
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
    """Return the worst error of these variables, each relative to its largest value."""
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
    """Show the result's warning, and return its data with ``NAME_error`` for each name.

    ``unresolved`` is a further relative error, which the controls share and so cannot reveal.
    """
    if result.warning:
        warnings.warn(result.warning, stacklevel=3)
    data, floor = result.data.copy(), result.floor + unresolved
    for name, gap in _gaps(result, controls, names).items():
        data[f"{name}_error"] = data[name].dims, gap + floor * _scale(result, name)
    return data


def by_quadrature(
    model: Committee,
    compute: Callable[[Rule], Result],
    names: Sequence[str],
    tolerance: float | None = None,
) -> xr.Dataset:
    """Refine the rule until the named variables converge, and add ``NAME_error`` for each."""
    refined = refinement.refine(
        model,
        compute,
        lambda result, controls: relative_error(result, controls, names),
        tolerance=tolerance,
        widen=lambda rule, result: refinement.widened(rule, result.C, result.bias),
    )
    data = with_errors(refined.result, refined.controls, names, refined.unresolved)
    if not refined.error <= refined.tolerance:
        warnings.warn(
            f"the quadrature did not reach the tolerance {refined.tolerance:g}: with its finest "
            f"rule, a result may be off by {refined.error:.2e} of the largest value",
            stacklevel=3,
        )
    return data


def evaluate(model: Committee, compute: Callable[[Rule | None], Result], names: str) -> xr.Dataset:
    """Compute with the closed forms if the model has them, and else by quadrature.

    ``names`` is separated by spaces. In closed form, only the variables in ``scales`` get an error.
    """
    if not model.has_closed_forms:
        return by_quadrature(model, compute, names.split())
    result = compute(None)
    return with_errors(result, [result], list(result.scales))
