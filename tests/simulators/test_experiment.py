"""The shipped experiment measures the error that learndyn's committee has."""

import runpy

import numpy as np
import pytest

import learndyn as ld
from sandbox import REPOSITORY


def test_the_mean_weights_start_where_the_theory_does_and_learn():
    train = runpy.run_path(str(REPOSITORY / "config/examples/averaging.py"))["train"]
    first, last = train(np.array([0, 60]), np.random.default_rng(0), 0.2, N=30, K=1)["E_g"]
    assert first == pytest.approx(ld.solve(ld.Committee(K=1, M=1, perturbation=0.2), 0).E_g.item())
    assert 0 < last < first / 100
