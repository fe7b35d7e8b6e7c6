"""Mixtures, any loss and data sets, against plain NumPy loops of the same models."""

import functools
import math
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import learndyn as ld
from baselines import Array
from timing import cpu_seconds, ratio, speedup

XOR = {"means": [[2, 0], [-2, 0], [0, 2], [0, -2]], "labels": [1, 1, -1, -1], "deviations": 0.5}
W = np.array([1.0, 1, -1, -1])
R0 = [[0.1, 0.02], [-0.1, 0.03], [0.02, 0.1], [0.01, -0.1]]
RELU = ld.Committee(
    activation="relu", loss="logistic", w0=W, R0=R0, eta=0.5, gamma=0.01, mixture=XOR
)
GATED = ld.Learner(
    loss={"formula": "(tanh(x1)/(1 + exp(-x2)) - label)**2/2"},
    target={"formula": "tanh(y1)"},
    R0=0.1,
)


def _softmax(classes: int, K: int = 8) -> ld.Learner:
    """Clusters on K orthogonal axes, with the weights 1/c."""
    means = [5 * (1 + c // K / 50) * np.eye(K)[c % K] for c in range(classes)]
    labels, weights = 1 + np.arange(classes) % K, 1 / np.arange(1, classes + 1)
    mixture = {"means": means, "labels": labels, "weights": weights}
    return ld.Learner(loss="softmax", eta=3, Q0=0.01, mixture=mixture)


def _xor_gradient(x: Array, y: Array, label: float) -> Array:
    return -label / (1 + math.exp(label * (W @ np.maximum(x, 0)))) * W * (x > 0)


def _gated_gradient(x: Array, y: Array, label: float) -> Array:
    unit, gate = math.tanh(x[0]), 1 / (1 + math.exp(-x[1]))
    error = (unit * gate - math.tanh(y[0])) * gate
    return np.array([error * (1 - unit * unit), error * unit * (1 - gate)])


def _softmax_gradient(x: Array, y: Array, label: float) -> Array:
    delta = np.exp(x - x.max())
    delta /= delta.sum()
    delta[int(label) - 1] -= 1
    return delta


def _plain_loop(model: Any, gradient: Callable[..., Array], t: float, n: int = 1000) -> None:
    """The loop of `baselines.committee_machine` for any gradient, without any measurement."""
    rng, clusters = np.random.default_rng(0), model.components
    teacher = np.linalg.qr(rng.standard_normal((n, model.M)))[0].T.copy()
    student = math.sqrt(model.Q0 / n) * rng.standard_normal((model.K, n))
    means = [np.array(each.means[0]) @ teacher for each in clusters if each.means]
    eta, gamma = model.eta, model.gamma
    for c in rng.choice(len(clusters), round(t * n), p=[each.probability for each in clusters]):
        xi = rng.standard_normal(n)
        if means:
            xi = means[c] + clusters[c].scale * xi
        delta = gradient(student @ xi, None if means else teacher @ xi, clusters[c].label)
        if gamma:
            student *= 1 - gamma / n
        student -= np.outer(eta / n * delta, xi)


def _simulations() -> Iterator[str]:
    times = np.linspace(15, 300, 20)
    for name, model, gradient in (
        ("XOR", RELU, _xor_gradient),
        ("a formula", GATED, _gated_gradient),
    ):
        run = functools.partial(ld.simulate, model, threads=1)
        plain = functools.partial(_plain_loop, model, gradient, 300)
        yield speedup(f"Simulating {name}", plain, functools.partial(run, times, 1000))
        steps = [cpu_seconds(functools.partial(run, [3e6 / N], N)) for N in (10**5, 10**7)]
        yield f"Simulating {name}: a step at N = 1e7 over one at 1e5: {steps[1] / steps[0]:.2f}"


def _theories() -> Iterator[str]:
    times = np.linspace(0, 100, 21)
    for name, model, gradient in (
        ("XOR", RELU, _xor_gradient),
        ("softmax", _softmax(8), _softmax_gradient),
    ):
        plain = cpu_seconds(functools.partial(_plain_loop, model, gradient, 100), 1)
        ld.solve(model, [0.1])  # compiles
        ours = cpu_seconds(functools.partial(ld.solve, model, times), 1)
        yield ratio(f"Theory of {name}", plain, ours)


def _growth(name: str, small: Callable[[], object], large: Callable[[], object]) -> str:
    seconds, peaks = [cpu_seconds(work) for work in (small, large)], []
    for work in small, large:
        tracemalloc.start()
        work()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    time, memory = seconds[1] / seconds[0], peaks[1] / peaks[0]
    return f"Ten times the {name}: {time:.1f} times the time, and {memory:.1f} times the memory"


def _on_rows(file: Path, rows: int) -> None:
    """Write a data set of five classes, so that it must be read anew; then solve and simulate."""
    rng = np.random.default_rng(file.stat().st_mtime_ns if file.exists() else 0)
    classes = np.arange(rows) % 5
    np.savez(file, x=rng.standard_normal((rows, 64)) + 2 * np.eye(64)[classes], c=classes)
    model = ld.Learner(loss="softmax", Q0=0, dataset={"file": file, "cluster": "c"})
    ld.solve(model, [1, 10], tolerance=0.03)
    ld.simulate(model, [1, 10], threads=1)


def _sizes() -> Iterator[str]:
    def both(model: ld.Learner) -> None:
        ld.solve(model, [1, 10], tolerance=0.03)
        ld.simulate(model, [1, 10], 1000, threads=1)

    yield _growth("clusters", *(functools.partial(both, _softmax(count)) for count in (8, 80)))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.npz")
        yield _growth("rows", *(functools.partial(_on_rows, file, n) for n in (10_000, 100_000)))


def rows() -> Iterator[str]:
    """Yield each measurement."""
    yield from _simulations()
    yield from _theories()
    yield from _sizes()
