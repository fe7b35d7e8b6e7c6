"""The perceptron's simulators against the plain loops, at the loops' default settings."""

import functools
from collections.abc import Iterator

import numpy as np

import baselines
import learndyn as ld
from timing import speedup


def restricted_perceptron(
    n: int = 5000, alpha: float = 4, t: float = 10, gamma: float = 0.5
) -> None:
    """The loop of `baselines.restricted_hebbian`, learning from mistakes alone."""
    rng, p = np.random.default_rng(0), round(alpha * n)
    teacher, student = rng.standard_normal((2, n)) / np.sqrt(n)
    patterns = rng.choice([-1.0, 1.0], size=(p, n))
    labels, measured = np.sign(patterns @ teacher), []
    for _ in range(20):
        for mu in rng.integers(p, size=round(n * t / 20)):
            wrong = labels[mu] * (patterns[mu] @ student) <= 0
            student = (1 - gamma / n) * student
            if wrong:
                student += (labels[mu] / n) * patterns[mu]
        fields = patterns @ student
        errors, counts = np.mean(fields * labels < 0), np.histogram(fields, 100, (-10, 10))
        measured.append((student @ student, student @ teacher, errors, counts))


def rows() -> Iterator[str]:
    """Yield each ratio."""
    hebb = ld.Perceptron(alpha=4, gamma=0.5)
    t, x = np.linspace(0.5, 10, 20), np.linspace(-9.9, 9.9, 100)
    yield speedup(
        "Hebb on a restricted set",
        baselines.restricted_hebbian,
        lambda: ld.simulate(hebb, t, N=5000, x=x, threads=1),
    )

    mistakes = ld.Perceptron(rule="perceptron", alpha=4, gamma=0.5)
    yield speedup(
        "perceptron rule on a restricted set",
        restricted_perceptron,
        lambda: ld.simulate(mistakes, t, N=5000, x=x, threads=1),
    )

    rosenblatt = ld.Perceptron(rule="perceptron")
    late = np.linspace(5, 100, 20)
    for inputs in ("gaussian", "binary"):
        yield speedup(
            f"perceptron rule, fresh {inputs} inputs",
            functools.partial(baselines.fresh_perceptron, binary=inputs == "binary"),
            functools.partial(ld.simulate, rosenblatt, late, N=1000, inputs=inputs, threads=1),
        )
    yield speedup(
        "perceptron rule, fresh gaussian inputs, 8 runs in one call",
        lambda: [baselines.fresh_perceptron(seed=seed) for seed in range(8)],
        lambda: ld.simulate(rosenblatt, late, N=1000, runs=8, threads=1),
    )
