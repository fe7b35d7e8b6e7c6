"""Optimisers and dropout at K = M = 2 and N = 1,000, against plain NumPy loops."""

import functools
import math
import time
from collections.abc import Iterator

import numpy as np

import learndyn as ld
from timing import in_plain_runs, speedup

BASE = ld.Committee(K=2, M=2, eta=0.3, perturbation=0.1, label_noise=0.3)
MODELS = {
    "momentum": BASE.replace(optimiser={"name": "momentum", "momentum_time": 1}),
    "dropout": BASE.replace(dropout=0.2),
    "adam": BASE.replace(optimiser={"name": "adam", "momentum_time": 1}),
    "sign": BASE.replace(optimiser="sign"),
}
WIDE = BASE.replace(Q0=3, eta_w=0.1)
"""A start with long weights, from which dropout helps."""
END = 100


def _plain_loop(name: str, n: int = 1000) -> None:
    """The loop of `baselines.committee_machine` for one of the `MODELS`, measuring nothing."""
    rng, slope, beta = np.random.default_rng(0), math.sqrt(2 / math.pi), 1 - 1 / n
    teacher = np.linalg.qr(rng.standard_normal((n, 2)))[0].T.copy()
    student = math.sqrt(0.5 / n) * rng.standard_normal((2, n))
    mean, square, w = np.zeros((2, n)), np.zeros((2, n)), np.ones(2)
    for count in range(1, END * n + 1):
        xi = rng.standard_normal(n)
        x, y = student @ xi, teacher @ xi
        if name == "dropout":
            w = (rng.random(2) > 0.2) / 0.8
        label = sum(map(math.erf, y / 2**0.5)) + 0.3 * rng.standard_normal()
        error = w[0] * math.erf(x[0] / 2**0.5) + w[1] * math.erf(x[1] / 2**0.5) - label
        step = np.outer(error * slope * w * np.exp(-x * x / 2), xi)
        if name == "adam":
            square = beta * square + (1 - beta) * step**2
        if name in ("momentum", "adam"):
            step = mean = beta * mean + (1 - beta) * step
        if name == "adam":
            weight = 1 - beta**count
            step = mean / weight / (np.sqrt(square / weight) + 1e-8)
        student -= 0.3 / n * (np.sign(step) if name == "sign" else step)


def rows() -> Iterator[str]:
    for name, model in MODELS.items():
        simulate = functools.partial(ld.simulate, model, [END], N=1000)
        yield speedup(f"simulating {name}", functools.partial(_plain_loop, name), simulate)
    banded = {"power": 1, "modes": 100}
    tasks = BASE.replace(tasks={"count": 2, "similarity": 0.5})
    both = {"keys": "task", "objective": "E_task[1] + E_task[2]"}
    for name, work in {
        "Adam's theory on 100 bands, to t = 100": lambda end: ld.solve(
            MODELS["adam"].replace(spectrum=banded), np.linspace(0, 5 * end, 101)
        ),
        "the best dropout, to t = 20": lambda end: ld.optimal_schedule(WIDE, end, keys="dropout"),
        "the best replay, to t = 20": lambda end: ld.optimal_schedule(tasks, end, **both),
    }.items():
        work(1)  # compiles; the same horizon would be remembered
        start = time.process_time()
        work(20)
        yield in_plain_runs(name, time.process_time() - start)
