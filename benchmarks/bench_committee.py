"""The committee's chain against the plain loop, and its equations against their arcsines alone."""

import math
import time
from collections.abc import Iterator

import numba
import numpy as np

import baselines
import learndyn as ld
from learndyn.numerics.field_model.start import start_of
from learndyn.numerics.order_parameters import OdeState
from learndyn.theory.ode.system import OdeSystem
from timing import cpu_seconds, speedup


@numba.njit
def _arcsines(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += math.asin(value)
    return total


def _random(model: ld.Committee) -> OdeState:
    return OdeState.initial(model)._replace(c=start_of(model, 200, 0, 0, model.bands).gram())


def _chain(K: int) -> str:
    model = ld.Committee(K=K, M=K, eta=1.5 if K == 2 else 0.5, start="random")
    return speedup(
        f"Committee chain, K = M = {K}",
        lambda: baselines.committee_machine(k=K, m=K, eta=model.eta),
        lambda: ld.simulate(model, np.linspace(15, 300, 20), N=1000, threads=1),
    )


def _right_hand_side() -> str:
    """Compare on overlaps without symmetry. Small arguments are the arcsine's fastest."""
    model = ld.Committee(K=16, M=16, start="random")
    ode = OdeSystem.full(model, _random(model))
    values = np.random.default_rng(0).uniform(-0.1, 0.1, 71_808)
    ours = cpu_seconds(lambda: [ode(0, ode.start) for _ in range(100)], 5)
    bare = cpu_seconds(lambda: [_arcsines(values) for _ in range(100)], 5)
    return (
        f"Committee equations, K = M = 16: {ours / bare:.2f} times their 71,808 arcsines "
        f"({10 * ours:.3g} ms against {10 * bare:.3g} ms)"
    )


def _step(name: str, **values: object) -> str:
    model = ld.Committee(K=2, M=2, perturbation=0.1, **values)
    seconds = cpu_seconds(lambda: ld.simulate(model, [20], N=1000, threads=1))
    return f"Committee chain, K = M = 2, {name}: {seconds / 0.02:.2g} microseconds a step"


def _relu_equations(K: int) -> str:
    model = ld.Committee(K=K, M=K, activation="relu", start="random")
    ode = OdeSystem.full(model, _random(model))
    seconds = cpu_seconds(lambda: [ode(0, ode.start) for _ in range(10)])
    return f"Committee equations, ReLU, K = M = {K}: {100 * seconds:.2g} ms"


def rows() -> Iterator[str]:
    """Yield each measurement."""
    yield _chain(2)
    yield _chain(8)
    yield _right_hand_side()
    yield _step("natural gradient", natural=True, eta=0.15)
    yield _step("local rate", eta="local")
    yield _step("local rate with ReLU", eta="local", activation="relu")
    yield _relu_equations(2)
    yield _relu_equations(8)
    start = time.process_time()
    ld.simulate(ld.Committee(K=2, M=2, eta=1.5, start="random"), [200], N=100_000, threads=1)
    yield f"Committee chain, N = 100,000 to t = 200: {time.process_time() - start:.2g} s"
