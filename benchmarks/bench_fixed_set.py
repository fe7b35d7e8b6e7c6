"""A committee on a fixed training set, against plain NumPy loops that store the inputs."""

import functools
import math
import time
import tracemalloc
from collections.abc import Iterator

import numpy as np
from scipy.special import erf

import learndyn as ld
from timing import cpu_seconds, ratio

SINGLE = ld.Committee(K=2, M=2, alpha=2, eta=0.5, perturbation=0.1, label_noise=0.3)
FULL = SINGLE.replace(batch="full", eta=0.3)
STANDARD_ERRORS = 3.5
"""As many as the theory's error estimate includes."""


def _plain_loop(model: ld.Committee, N: int, end: float) -> None:
    """Train as `baselines.committee_machine` does, on stored inputs, and measure nothing."""
    rng, p = np.random.default_rng(0), round(model.alpha * N)
    teacher = np.linalg.qr(rng.standard_normal((N, 2)))[0].T
    student, inputs = math.sqrt(0.5 / N) * rng.standard_normal((2, N)), rng.standard_normal((p, N))
    labels = erf(teacher @ inputs.T / 2**0.5).sum(axis=0) + 0.3 * rng.standard_normal(p)
    rate = model.eta / N * math.sqrt(2 / math.pi)
    if model.batch == "full":
        for _ in range(round(end / model.alpha)):
            x = student @ inputs.T
            error = labels - erf(x / 2**0.5).sum(axis=0)
            student += (rate * error * np.exp(-x * x / 2)) @ inputs
        return
    for mu in rng.integers(p, size=round(end * N)):
        x = student @ inputs[mu]
        error = labels[mu] - sum(map(math.erf, x / 2**0.5))
        student += np.outer(rate * error * np.exp(-x * x / 2), inputs[mu])


def _theory(name: str, model: ld.Committee, end: float, N: int, tolerance: float) -> str:
    """Compare with as many plain runs as give the error that the theory states for E_g."""
    t = np.linspace(0, end, 11)
    ld.solve(model, t[:2])  # compiles
    start = time.process_time()
    error = ld.solve(model, t, tolerance=tolerance).E_g_error.max().item()
    quick = time.process_time() - start
    spread = ld.simulate(model, t, N=N, runs=32, inputs="gaussian").E_g.std("run", ddof=1).max()
    runs = math.ceil((STANDARD_ERRORS * spread / error) ** 2)
    slow = runs * cpu_seconds(functools.partial(_plain_loop, model, N, end), 1)
    return ratio(f"{name}, to {error:.2g} in E_g, against {runs} runs at N = {N}", slow, quick)


def rows() -> Iterator[str]:
    for tolerance in 0.01, 0.001:
        yield _theory("theory of 50 full updates", FULL, 100, 2500, tolerance)
    yield _theory("theory of single examples to t = 20", SINGLE, 20, 2500, 0.01)
    simulate = functools.partial(ld.simulate, FULL, [40], threads=1)
    slow = cpu_seconds(functools.partial(_plain_loop, FULL, 10_000, 40), 1)
    quick, large = (cpu_seconds(functools.partial(simulate, N=N)) for N in (10_000, 100_000))
    yield ratio("20 full updates at N = 10,000", slow, quick)
    yield f"ten times N takes {large / quick:.1f} times as long"
    tracemalloc.start()
    seconds = cpu_seconds(functools.partial(simulate, N=10**6), 1)
    yield f"N = 1e6: {seconds:.3g} s, and {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB"
    tracemalloc.stop()
