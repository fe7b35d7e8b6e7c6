"""Adam on a soft committee machine, for which learndyn has neither theory nor simulator."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Array = NDArray[np.float64]
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


def _mean_product(first: Array, second: Array) -> float:
    """Return the mean product of two networks' outputs on Gaussian inputs."""
    lengths = [1 + (each**2).sum(axis=1) for each in (first, second)]
    return 2 / np.pi * np.arcsin(first @ second.T / np.sqrt(np.outer(*lengths))).sum()


def train(
    t: Array,
    rng: np.random.Generator,
    rate: float,
    N: int = 200,
    K: int = 2,
    perturbation: float = 0.2,
    label_noise: float = 0.0,
) -> dict[str, list[float]]:
    """Train K erf units on a teacher of K orthonormal ones, starting as ld.Committee does.

    At each step, every weight moves by about rate/N.
    """
    B, rest = np.split(np.linalg.qr(rng.standard_normal((N, 2 * K)))[0].T, 2)
    J = perturbation * B + np.sqrt(0.5 - perturbation**2) * rest
    mean, square, done, E_g = np.zeros_like(J), np.zeros_like(J), 0, []
    for goal in np.rint(t * N).astype(int):
        for step in range(done + 1, goal + 1):
            xi = rng.standard_normal(N)
            x, y = J @ xi, B @ xi
            label = erf(y / np.sqrt(2)).sum() + label_noise * rng.standard_normal()
            slopes = np.sqrt(2 / np.pi) * np.exp(-(x**2) / 2)
            gradient = np.outer((erf(x / np.sqrt(2)).sum() - label) * slopes, xi)
            mean += (1 - BETA_1) * (gradient - mean)
            square += (1 - BETA_2) * (gradient**2 - square)
            size = np.sqrt(square / (1 - BETA_2**step)) + EPSILON
            J -= rate / N * mean / (1 - BETA_1**step) / size
        done = goal
        E_g.append((_mean_product(J, J) + _mean_product(B, B)) / 2 - _mean_product(J, B))
    return {"E_g": E_g}
