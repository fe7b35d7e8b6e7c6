"""Making a process ready for jobs."""

import contextlib
import functools
import gc
import importlib
import os
import sys
from collections.abc import Iterable

from learndyn import sources


def prepare() -> None:
    """Make results depend on nothing but their recipe. Call this before NumPy is imported."""
    sources.pin()
    for library in ("OMP", "OPENBLAS", "MKL"):  # the sums of BLAS depend on its number of threads
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ["MPLBACKEND"] = "agg"
    os.environ.pop("NUMBA_DISABLE_JIT", None)


@functools.cache
def _storage() -> None:
    import xarray as xr

    from learndyn.pipeline.cache import storage

    storage.from_bytes(storage.to_bytes(xr.Dataset({"x": ("t", [0.0])}, {"t": [0.0]}), {}))


@functools.cache
def _compiler() -> None:
    from numba.core.registry import cpu_target

    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()


@functools.cache
def _formats() -> None:
    from matplotlib.mathtext import MathTextParser

    for name in "pdf", "svg":
        importlib.import_module(f"matplotlib.backends.backend_{name}")
    importlib.import_module("fontTools.subset")
    MathTextParser("path").parse("$warm$")


@functools.cache
def _snakemake() -> None:
    sys.modules["learndyn.pipeline.builds.invoke"].warm_up()


FIRST_USES = {
    "learndyn.pipeline.builds.invoke": _snakemake,
    "learndyn.pipeline.cache.storage": _storage,
    "learndyn.numerics.compiling.jit": _compiler,
    "learndyn.pipeline.jobs.render": _formats,
}
"""For each of these modules, what its library would otherwise set up again in every fork."""


@functools.cache
def _load(name: str) -> None:
    with contextlib.suppress(Exception):  # the task meets it too, and reports it
        sources.closure([name])
        importlib.import_module(name)
        for module in FIRST_USES.keys() & sys.modules.keys():
            FIRST_USES[module]()
    gc.freeze()  # or each fork would copy the memory that it searched for garbage


def load(modules: Iterable[str]) -> None:
    """Import and digest modules of the package, for every later fork."""
    for name in modules:
        _load(name)
