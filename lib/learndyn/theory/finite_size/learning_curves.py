"""The mean and the standard deviation of each quantity: by the expansion, or by paths."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from learndyn.models.options import TheoryOptions
from learndyn.theory.finite_size import diffusion
from learndyn.theory.finite_size.expansion import SAFE, Expansion, Moments
from learndyn.theory.finite_size.process import Process


def _expand(expansion: Expansion, times: Sequence[float]) -> tuple[list[Moments], Moments | None]:
    """Return the moments at those times at which the expansion holds.

    If it fails, also return the last moments at which it was safe, and none for later times.
    """
    found, wanted = list[Moments](), set(times)
    steps = expansion.steps(times)
    safe = next(steps)
    found += [safe] * (0 in wanted)
    for at in steps:
        if expansion.has_failed(at):
            return [each for each in found if each.t <= safe.t], safe
        if at.nonlinearity <= SAFE:
            safe = at
        found += [at] * (at.t in wanted)
    return found, None


def solve(
    process: Process, options: TheoryOptions, limit: Callable[[Sequence[float]], xr.Dataset]
) -> xr.Dataset:
    """Return each quantity's mean at the N of the options, with ``NAME_std``, and their errors.

    ``limit(t)`` solves the theory for N -> infinity. If the last time needs sampled paths,
    ``NAME_paths`` has their values there, and the attribute ``diffusion_from`` says since when.
    """
    assert options.N
    random, times = np.random.default_rng(options.seed), options.t
    expansion = Expansion(process, options.N, random)
    with np.errstate(all="ignore"):
        moments, start = _expand(expansion, times)
        rows = list(map(expansion.statistics, moments))
    base = limit([0.0, *(t for t in times[: len(rows)] if t)])
    for row, at in zip(rows, moments, strict=True):
        index = int(np.searchsorted(base.t.values, at.t))
        for name, statistics in row.items():
            error = base.variables[f"{name}_error"].values[index]
            statistics += [base.variables[name].values[index], 0 * error, error, error]
    variables: dict[str, Any] = {"N": float(options.N)}
    if start:
        paths = diffusion.Paths(process, options.N, start, options.paths, random)
        with np.errstate(all="ignore"):
            for _ in paths.steps(times):
                if paths.t == times[len(rows)]:
                    values = process.observe(np.full(len(paths.z), paths.t), paths.z)
                    rows.append({k: diffusion.statistics(each) for k, each in values.items()})
        for name in values:
            variables[f"{name}_paths"] = ("path", *base[name].dims[1:]), values[name]
    for name in rows[0]:
        table = np.array([row[name] for row in rows]).swapaxes(0, 1)
        for suffix, column in zip(("", "_std", "_error", "_std_error"), table, strict=True):
            variables[name + suffix] = base[name].dims, column
    order = sorted(variables, key=lambda name: (not name.startswith("E_g"), name))
    attributes = base.attrs | ({"diffusion_from": start.t} if start else {})
    return xr.Dataset({name: variables[name] for name in order}, {"t": list(times)}, attributes)
