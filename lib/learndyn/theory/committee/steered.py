"""The right-hand side of the equations under natural gradient, the local rate, or both."""

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.committee.activations import ACTIVATIONS
from learndyn.core.committee.moments import local_rate, moments
from learndyn.models.committee import Committee


def velocity(model: Committee, z: Array, eta: float, gamma: float, accuracy: float) -> Array:
    """Return dz/dt for z = (C, u), as `averages.velocity` does, but with F = V C and fixed w."""
    K, size, activation = model.K, model.K + model.M, ACTIVATIONS.index(model.activation)
    C, u = z[: size * size].reshape(size, size), z[size * size :]
    step = _, V, W = moments(C, u, K, activation, model.natural, model.label_noise)
    eta = local_rate(C, u, activation, step, accuracy) if model.local else eta
    half = np.zeros((size, size))
    half[:K] = -eta * np.einsum("ia,ab->ib", V, C) - gamma * C[:K]
    half[:K, :K] += eta * eta / 2 * W
    return np.concatenate([(half + half.T).ravel(), np.zeros(size)])
