"""The committee's theory by quadrature and on many bands, against one plain run."""

import functools
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import learndyn as ld
from timing import cpu_seconds, in_plain_runs

TANH = ld.Committee(K=2, M=2, activation="tanh")


def _asymmetric(K: int, **values: Any) -> Callable[[], object]:
    R0 = np.random.default_rng(0).uniform(0, 0.1, (K, K))
    model = ld.Committee(K=K, M=K, Q0=np.diag(np.linspace(0.4, 0.6, K)), R0=R0, **values)
    return functools.partial(ld.solve, model, np.linspace(5, 100, 20))


def _bands(modes: int, activation: str) -> Callable[[], object]:
    spectrum = {"power": 1.5, "modes": modes}
    model = ld.Committee(K=1, M=1, activation=activation, eta=0.5, spectrum=spectrum)
    return functools.partial(ld.solve, model, np.geomspace(0.1, 1000, 41))


def _peak(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows() -> Iterator[str]:
    """Yield each measurement."""
    works = {
        "tanh, K = M = 2": _asymmetric(2, activation="tanh"),
        "a kink, K = M = 2": _asymmetric(2, activation={"formula": "max(x, x/10)"}, eta=0.3),
        "tanh, K = M = 4, eta = 0.5": _asymmetric(4, activation="tanh", eta=0.5),
        "tanh, K = M = 4, eta = 1": _asymmetric(4, activation="tanh"),
        "fixed points of tanh, K = M = 2": functools.partial(ld.fixed_points, TANH),
        "a linear unit on 1,000 bands": _bands(1000, "linear"),
        "an erf unit on 1,000 bands": _bands(1000, "erf"),
    }
    for name, work in works.items():
        yield in_plain_runs(f"Theory, {name}", cpu_seconds(work, 1 if "K = M = 4" in name else 2))
    few, many = _bands(1000, "erf"), _bands(10_000, "erf")
    time, memory = cpu_seconds(many, 1) / cpu_seconds(few, 1), _peak(many) / _peak(few)
    yield f"Theory, ten times the bands: {time:.2g} times the CPU, {memory:.2g} times the memory"
