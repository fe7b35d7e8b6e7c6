"""The difference or the ratio of two curves, with its statistical and numerical errors."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from learndyn.figures.plots.series import error_of, select
from learndyn.figures.symbols import summarised


def _at_times(values: xr.DataArray, t: xr.DataArray, every: int = 1) -> xr.DataArray:
    """Interpolate a theory's line, using every point or every second one. NaN outside its range."""
    kept = values.isel(t=np.union1d(np.arange(0, values.size, every), values.size - 1))
    return t.copy(data=np.interp(t, kept.t, kept, np.nan, np.nan))


def _values(run: xr.Dataset, name: str) -> xr.DataArray | None:
    """Return a quantity. For one like ``Q_std``, return each run's share, whose mean it is."""
    found = select(run, name)
    if found is not None or run.sizes.get("run", 1) < 2:
        return found
    if (values := select(run, name.replace("_std", "", 1))) is None:
        return None
    runs, deviation = run.sizes["run"], values.std("run", ddof=1, skipna=False)
    squares = (values - values.mean("run", skipna=False)) ** 2 * runs / (runs - 1)
    return (squares - deviation**2) / (2 * deviation.where(deviation != 0, 1)) + deviation


def compared(
    run: xr.Dataset, first: xr.Dataset, names: Sequence[str], ratio: bool, of_means: bool
) -> xr.Dataset:
    """Return each named quantity of ``run`` minus, or divided by, that of ``first``.

    Simulations are paired run by run, which gives the right error also if they share their seed.
    With ``of_means``, a ratio is linearised about the means: a/<b> - (<a>/<b>)(b/<b> - 1). Its mean
    is then <a>/<b>, and its standard error that of this ratio.
    """
    found = {}
    for name in names:
        a, b = _values(run, name), _values(first, name)
        if a is None or b is None:
            continue
        errors = [error_of(run, name), error_of(first, name)]
        stated = (any if "run" in run.dims else all)(each is not None for each in errors)
        a_error, b_error = (0.0 if each is None else each for each in errors)
        if "run" in run.dims and "run" not in first.dims and "t" in b.dims:
            coarse, b_error = _at_times(b, run.t, 2), _at_times(b_error + 0 * b, run.t)
            b = _at_times(b, run.t)
            b_error, stated = b_error + abs(coarse - b), True
        if not ratio:
            value, error = a - b, a_error + b_error
        else:
            divisor = b.mean("run", skipna=False) if of_means and "run" in b.dims else b
            divisor = divisor.where(divisor != 0)
            value = a / divisor
            if divisor.ndim < b.ndim:
                value = value - value.mean("run", skipna=False) * (b / divisor - 1)
            error = (a_error + abs(value) * b_error) / abs(divisor)
        found[name] = value
        found |= {summarised(name, "error"): error + 0 * value} if stated else {}
    return xr.Dataset(found)
