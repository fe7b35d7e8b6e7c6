"""A mean-field curve against the 40 plain simulations at N = 3,000 that it replaces."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

import learndyn as ld
from timing import cpu_seconds, ratio

RULES: dict[str, Callable[[float], float]] = {
    "perceptron": lambda h: 1.0 if h <= 0 else 0.0,
    "adatron": lambda h: max(-h, 0.0),
}
MODELS = [
    ld.Perceptron(rule="perceptron", alpha=0.5, gamma=0.5),
    ld.Perceptron(rule="perceptron", alpha=1, gamma=0.1, teacher={"flip": 0.2}),
    ld.Perceptron(rule="perceptron", alpha=4, eta=0.5, teacher={"flip": 0.1}),
    ld.Perceptron(rule="adatron", alpha=2, teacher={"flip": 0.1}),
    ld.Perceptron(rule="adatron", alpha=0.5),
]


def plain_runs(model: ld.Perceptron, runs: int, N: int = 3000) -> list[tuple[float, ...]]:
    """Return Q, R and E_tr at t = 1, 4 and 10 of each run, in the manner of `baselines`."""
    rng, rule, found = np.random.default_rng(0), RULES[model.rule.name], []
    p, eta, keep = round(model.alpha * N), model.eta / N, 1 - model.gamma / N
    for _ in range(runs):
        teacher, student = (v / np.sqrt(v @ v) for v in rng.standard_normal((2, N)))
        patterns = rng.choice([-1.0, 1.0], size=(p, N))
        labels = np.sign(patterns @ teacher) * np.where(rng.random(p) < model.teacher.flip, -1, 1)
        for stretch in (1, 3, 6):
            for mu in rng.integers(p, size=stretch * N):
                f = rule(labels[mu] * (student @ patterns[mu]))
                student *= keep
                if f:
                    student += (eta * f * labels[mu]) * patterns[mu]
            errors = labels * (patterns @ student) < 0
            found.append((student @ student, student @ teacher, errors.mean()))
    return found


def rows() -> Iterator[str]:
    """Yield the ratio for each model of the reference, at the default tolerance and 201 times."""
    t = np.linspace(0, 10, 201)
    for model in MODELS:
        slow = 10 * cpu_seconds(functools.partial(plain_runs, model, 4), 1)
        quick = cpu_seconds(functools.partial(ld.solve, model, t))
        name = f"mean-field theory, {model.rule.name} at alpha = {model.alpha:g}"
        yield ratio(name, slow, quick)
