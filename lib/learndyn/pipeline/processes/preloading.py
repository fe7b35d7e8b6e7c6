"""Preparing a process for jobs: fixed settings, and modules that are preloaded before a fork."""

import contextlib
import functools
import gc
import importlib
import os
import sys

from learndyn import sources

SNAKEMAKE_MAIN = "learndyn.pipeline.runner.snakemake_main"


def fix_environment() -> None:
    """Freeze the source files, and set thread counts etc. Call this before importing NumPy."""
    sources.pin()
    for library in ("OMP", "OPENBLAS", "MKL"):  # the sums of BLAS depend on its number of threads
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ["MPLBACKEND"] = "agg"
    os.environ.pop("NUMBA_DISABLE_JIT", None)


@functools.cache
def _set_up_netcdf() -> None:
    import xarray as xr

    from learndyn.pipeline.cache import storage

    storage.from_bytes(storage.to_bytes(xr.Dataset({"x": ("t", [0.0])}, {"t": [0.0]}), {}))


@functools.cache
def _set_up_numba() -> None:
    from numba.core.registry import cpu_target

    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()


@functools.cache
def _set_up_matplotlib() -> None:
    from matplotlib.mathtext import MathTextParser

    for name in "pdf", "svg":
        importlib.import_module(f"matplotlib.backends.backend_{name}")
    importlib.import_module("fontTools.subset")
    MathTextParser("path").parse("$x$")


SET_UP = {
    SNAKEMAKE_MAIN: functools.cache(lambda: sys.modules[SNAKEMAKE_MAIN].preload()),
    "learndyn.pipeline.cache.storage": _set_up_netcdf,
    "learndyn.numerics.compiling.jit": _set_up_numba,
    "learndyn.pipeline.jobs.render": _set_up_matplotlib,
}
"""For each module, the set-up that its library would otherwise repeat in every fork."""


@functools.cache
def load(name: str) -> None:
    """Import and hash a module of learndyn in the server, so that no later fork has to."""
    with contextlib.suppress(Exception):  # the task will fail too, and report it
        sources.closure([name])
        importlib.import_module(name)
        for module in SET_UP.keys() & sys.modules.keys():
            SET_UP[module]()
    gc.freeze()  # or garbage collection would make each fork copy the memory
