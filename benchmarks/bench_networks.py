"""Committees with other activations, inputs and teachers, against the plain loop."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import learndyn as ld
from timing import cpu_seconds, plain_run, ratio

MODEL = {"K": 2, "M": 2, "eta": 1.5, "start": "random"}
TIMES = np.linspace(15, 300, 20)
VARIANTS: dict[str, dict[str, Any]] = {
    "two tasks and a switch": {
        "tasks": {"count": 2, "similarity": 0.5},
        "phases": [{"from": 150, "task": 2}],
    },
    "10 bands": {"spectrum": {"power": 1, "modes": 10}, "eta": 0.5},
    "drift": {"drift": 0.01},
    "batches of N/10": {"batch": {"fraction": 0.1}},
    "the target y1*y2": {"target": {"formula": "y1*y2"}, "eta": 0.2},
}


def _own(x: float) -> float:
    return math.tanh(x)


def _tanh_loop(n: int = 1000, eta: float = 1.0) -> None:
    """The loop of `baselines.committee_machine` with tanh units, and without its E_g."""
    rng = np.random.default_rng(0)
    teacher = np.linalg.qr(rng.standard_normal((n, 2)))[0].T.copy()
    student = math.sqrt(0.5 / n) * rng.standard_normal((2, n))
    for _ in range(round(TIMES[-1] * n)):
        xi = rng.standard_normal(n)
        x, y = student @ xi, teacher @ xi
        error = sum(map(math.tanh, y)) - sum(map(math.tanh, x))
        student += np.outer(eta / n * error * (1 - np.tanh(x) ** 2), xi)


def _simulation(N: int = 1000, **values: Any) -> Callable[[], object]:
    """Return a run of 300,000 examples, at any N."""
    model = ld.Committee(**MODEL | values)
    return functools.partial(ld.simulate, model, TIMES * (1000 / N), N=N, threads=1)


def _activations() -> Iterator[str]:
    forms = {"tanh": "tanh", "a formula": {"formula": "tanh(x)"}, "a Python function": _own}
    plain = cpu_seconds(_tanh_loop, 1)
    for name, activation in forms.items():
        ours = cpu_seconds(_simulation(activation=activation, eta=1))
        yield ratio(f"Committee of {name}", plain, ours)


def _variants() -> Iterator[str]:
    for name, values in VARIANTS.items():
        yield ratio(f"Committee with {name}", plain_run(), cpu_seconds(_simulation(**values)))
    for name in "10 bands", "drift":
        small, large = (cpu_seconds(_simulation(N, **VARIANTS[name])) for N in (1000, 100_000))
        yield f"Committee with {name}: a step at N = 100,000 over one at 1,000: {large / small:.2f}"


def rows() -> Iterator[str]:
    """Yield each measurement."""
    yield from _activations()
    yield from _variants()
