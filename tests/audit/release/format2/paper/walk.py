import numpy as np


def walk(t, rng, size=1.0):
    return {"E_g": size * np.exp(-t) * rng.random()}
