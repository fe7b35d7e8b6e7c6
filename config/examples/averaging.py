"""Averaging a committee's weights over time, for which learndyn has no theory or simulator."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Array = NDArray[np.float64]


def _mean_product(first: Array, second: Array) -> float:
    """Return the mean product of two networks' outputs on Gaussian inputs."""
    lengths = [1 + (each**2).sum(axis=1) for each in (first, second)]
    return 2 / np.pi * np.arcsin(first @ second.T / np.sqrt(np.outer(*lengths))).sum()


def train(
    t: Array,
    rng: np.random.Generator,
    window: float,
    N: int = 200,
    K: int = 2,
    eta: float = 1.0,
    perturbation: float = 0.2,
    label_noise: float = 0.0,
) -> dict[str, list[float]]:
    """Train K erf units on a teacher of K orthonormal ones, as ld.Committee does.

    The error is that of the weights' running mean over the last `window` units of time.
    """
    B, rest = np.split(np.linalg.qr(rng.standard_normal((N, 2 * K)))[0].T, 2)
    J = perturbation * B + np.sqrt(0.5 - perturbation**2) * rest
    mean, done, E_g = J.copy(), 0, []
    for goal in np.rint(t * N).astype(int):
        for _ in range(done, goal):
            xi = rng.standard_normal(N)
            x, y = J @ xi, B @ xi
            label = erf(y / np.sqrt(2)).sum() + label_noise * rng.standard_normal()
            slopes = np.sqrt(2 / np.pi) * np.exp(-(x**2) / 2)
            J -= eta / N * np.outer((erf(x / np.sqrt(2)).sum() - label) * slopes, xi)
            mean += (J - mean) / max(window * N, 1)
        done = goal
        E_g.append((_mean_product(mean, mean) + _mean_product(B, B)) / 2 - _mean_product(mean, B))
    return {"E_g": E_g}
