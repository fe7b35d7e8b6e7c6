"""Stating the error of a result of the theory, and refining a quadrature until that is small."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.quadrature import refinement
from learndyn.numerics.quadrature.resolution import Rule


class Found(NamedTuple):
    """A result, and the states that its rule had to average."""

    data: xr.Dataset
    C: Array
    bias: Array
    caution: str = ""
    """A warning, to be given if this is the result."""
    floor: float = 0.0
    """The least error of a quantity, relative to its scale."""
    scales: Mapping[str, Array] = {}
    """The natural size of a quantity's entries; by default its largest value."""


def _largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def _scale(result: Found, name: str) -> Array | float:
    return result.scales.get(name, _largest(result.data[name].values))


def _gaps(result: Found, controls: Sequence[Found], names: Sequence[str]) -> dict[str, Array]:
    gaps = {}
    for name in (name for name in names if name in result.data):
        own = result.data[name].values
        gap = refinement.gap(own, [control.data[name].values for control in controls])
        if "t" in result.data[name].dims:  # two curves may cross, so the adjacent times count too
            size = np.abs(own).max(axis=tuple(range(1, own.ndim)), keepdims=True)
            with np.errstate(all="ignore"):
                earlier = gap[:-1] * np.minimum(size[1:] / size[:-1], 1)
                later = gap[1:] * np.minimum(size[:-1] / size[1:], 1)
            gap[1:] = np.fmax(gap[1:], earlier)
            gap[:-1] = np.fmax(gap[:-1], later)
        gaps[name] = gap
    return gaps


def relative_error(result: Found, controls: Sequence[Found], names: Sequence[str]) -> float:
    """Return the worst error of these quantities, each relative to its largest value."""
    worst = 0.0
    for name, gap in _gaps(result, controls, names).items():
        scale, largest = _scale(result, name), _largest(result.data[name].values)
        if (beyond := np.nanmax(gap - result.floor * scale, initial=0)) > 0:
            if largest < beyond:  # it may be 0 throughout, as R is for an even target
                largest = _largest(np.array(scale))
            worst = max(worst, beyond / (largest or beyond))
    return worst + result.floor


def with_errors(
    result: Found, controls: Sequence[Found], names: Sequence[str], missed: float = 0.0
) -> xr.Dataset:
    """Give the result's warning, and add ``NAME_error``: the gap to coarser results, and the floor.

    ``missed`` is a further relative error, which the gap cannot show.
    """
    data = exactly(result)
    return data.assign(
        {
            f"{name}_error": (data[name].dims, gap + (result.floor + missed) * _scale(result, name))
            for name, gap in _gaps(result, controls, names).items()
        }
    )


def by_quadrature(
    model: Committee, compute: Callable[[Rule], Found], names: str, tolerance: float | None = None
) -> xr.Dataset:
    """Refine until the named variables stand still, and add ``NAME_error`` for each."""
    refined = refinement.refine(
        model,
        compute,
        lambda result, controls: relative_error(result, controls, names.split()),
        tolerance=tolerance,
        widen=lambda rule, found: refinement.widened(rule, found.C, found.bias),
    )
    data = with_errors(refined.result, refined.controls, names.split(), refined.missed)
    if not refined.reached:
        warnings.warn(refined.shortfall("a result"), stacklevel=3)
    return data


def exactly(found: Found) -> xr.Dataset:
    """Return a result's data, after its warning."""
    if found.caution:
        warnings.warn(found.caution, stacklevel=3)
    return found.data


def best(model: Committee, compute: Callable[[Rule | None], Found], names: str) -> xr.Dataset:
    """Use the closed forms if there are any, and else quadrature.

    In closed form, only a quantity with a scale of its own gets an error.
    """
    if not model.has_closed_forms:
        return by_quadrature(model, compute, names)
    found = compute(None)
    return with_errors(found, [found], list(found.scales))
