"""`solve` and `simulate`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from learndyn.exceptions import InputError
from learndyn.models.functions.function import in_files
from learndyn.models.limits import Limits, available_cores
from learndyn.models.network import Model
from learndyn.runs.registry import lookup
from learndyn.runs.request import Request
from learndyn.runs.searches import SEARCH, found_in, search_key

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike


CACHED_SEARCHES = 64
_search_cache: dict[str, tuple[xr.Dataset, list[warnings.WarningMessage]]] = {}
"""The results and warnings of the most recent searches for a schedule."""


def _cached_search(search: Request) -> xr.Dataset:
    """Return the result of a schedule search, cached unless the model has Python functions."""
    from learndyn.runs.execute import execute

    key = search_key(search.model, search.options)
    if (found := _search_cache.get(key)) is None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = execute(search), caught
        if not in_files(search.model.describe()):
            _search_cache[key] = found
        for oldest in list(_search_cache)[:-CACHED_SEARCHES]:
            del _search_cache[oldest]
    for each in found[1]:
        warnings.warn(each.message, stacklevel=4)
    return found[0].copy(deep=True)


def _execute(request: Request, limits: Limits, threads: int = 1) -> xr.Dataset:
    from learndyn.runs.execute import execute  # late, since planning a build imports the analyses

    if request.method == SEARCH:
        return _cached_search(request)
    schedules = {}
    for search in lookup.admitted_searches(request, limits):
        key = search_key(search.model, search.options)
        schedules[key] = found_in(_cached_search(search))
    return execute(request, threads, schedules)


def _limits(values: Mapping[str, float] | None) -> Limits:
    try:
        return Limits.parse(values or {})
    except InputError as error:
        raise error.under("limits") from None


def solve(
    model: Model,
    t: ArrayLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    N: int | None = None,
    method: str = "auto",
    tolerance: float | None = None,
    seed: int | None = None,
    limits: Mapping[str, float] | None = None,
    **network_options: Any,
) -> xr.Dataset:
    """Solve the theory of a model for N -> infinity, or at a finite N.

    Args:
        model: The student, its teacher and its training.
        t: Increasing times, in steps over N.
        x: Student fields at which to give ``density``.
        y: Teacher fields at which to give ``conditional_density``, P(x | y, T).
        N: Give the mean over runs with this many inputs, and each quantity's standard deviation,
            as ``E_g_std``. It needs fresh Gaussian inputs.
        method: The solver. ``auto`` picks the best that applies; ``attrs["method"]`` names it.
        tolerance: For ``mean-field``: the error allowed in E_g, E_p and E_tr; by default 0.01.
            For ``quadrature``: the error allowed relative to each quantity's largest value. Both
            give their own estimates as ``E_g_error`` and so on, and warn if these are larger.
        seed: The random seed of a solver that samples; by default 0.
        limits: Limits to raise, such as ``{"memory_gb": 32}``.
        **network_options: For a committee or a learner, ``match``, and ``from_run`` with ``N``.
            With ``N`` alone, the number of ``paths`` for large fluctuations.

    Raises:
        ValueError: The input is invalid, past a limit, or covered by no theory.
        SolverError: The solver could not reach its accuracy.
    """
    options = {"t": t, "x": x, "y": y, "N": N, "method": method, **network_options}
    sampling = {"tolerance": tolerance, "seed": seed}
    options |= {key: value for key, value in sampling.items() if value is not None}
    bounds = _limits(limits)
    return _execute(lookup.theory(model, options, bounds), bounds)


def simulate(
    model: Model,
    t: ArrayLike,
    N: int | None = None,
    runs: int = 1,
    seed: int = 0,
    *,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    inputs: str | None = None,
    method: str = "auto",
    threads: int | None = None,
    limits: Mapping[str, float] | None = None,
    **network_options: Any,
) -> xr.Dataset:
    """Train students of N inputs, and measure each after round(t N) steps.

    Args:
        model: The student, its teacher and its training.
        t: Increasing times, in steps over N.
        N: The number of inputs. With a ``dataset``, it is the length of a row.
        runs: Independent runs. Run r is the same whatever the number of runs or threads.
        seed: The random seed.
        x: The centres of the equal bins in which to measure ``density``.
        y: The same for the teacher's field and ``conditional_density``; an empty bin gives NaN.
        inputs: ``binary`` or ``gaussian``; by default binary on a finite set of plain inputs
            without large batches.
            With a ``dataset``, ``rows`` (the default) or ``gaussian``, for its Gaussian equivalent.
        method: The simulator. ``auto`` picks the fastest; ``literal`` updates N weights.
        threads: Runs to train at once; by default one for each core.
        limits: Limits to raise, such as ``{"memory_gb": 32}``.
        **network_options: For a committee or a learner, ``match`` and ``level``.

    Raises:
        ValueError: The input is invalid, or past a limit.
        SolverError: A run diverged.
    """
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise InputError(f"should be a positive integer, not {threads!r}", "threads")
    options = {"t": t, "N": N, "runs": runs, "seed": seed, "x": x, "y": y, "inputs": inputs}
    bounds = _limits(limits)
    request = lookup.simulation(model, options | {"method": method, **network_options}, bounds)
    return _execute(request, bounds, bounds.threads(request.cost, threads or available_cores()))


def analyse(
    model: Model, name: str, limits: Mapping[str, float] | None = None, **options: Any
) -> xr.Dataset:
    """Return the result of the analysis ``name``. The function of that name documents it."""
    bounds = _limits(limits)
    return _execute(lookup.analysis(model, name, options, bounds), bounds)
