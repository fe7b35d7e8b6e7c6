"""Large fluctuations: the change of method on a plateau, and the distribution of its length."""

import numpy as np
import pytest
from scipy import stats

import learndyn as ld
from agreement import CHANCE, distance

pytestmark = pytest.mark.slow

PAIR = ld.Committee(K=2, M=2, eta=1.5, start="random")


def test_on_a_plateau_the_solver_changes_to_the_diffusion():
    t, N = [5, 50, 70, 100], 1000
    theory, runs = ld.solve(PAIR, t, N=N, paths=500), ld.simulate(PAIR, t, N, 200, threads=1)
    assert 5 < theory.attrs["diffusion_from"] < 50
    assert distance(runs.E_g, theory.E_g, theory.E_g_error) < CHANCE
    squares = (runs.E_g - runs.E_g.mean("run")) ** 2
    assert distance(squares, theory.E_g_std**2, 2 * theory.E_g_std * theory.E_g_std_error) < CHANCE
    assert theory.E_g_paths.mean() == pytest.approx(theory.E_g[-1].item())
    assert distance(runs.E_g, ld.plateau(PAIR).E_g, 0.01) > CHANCE


@pytest.mark.parametrize(("N", "count"), [(1000, 200), (10_000, 40)])
def test_the_lengths_have_the_distribution_of_the_chain(N, count):
    theory = ld.plateau_length(PAIR, level=0.017, N=N, paths=500)
    runs = ld.simulate(PAIR, 190, N, count, level=0.017, threads=1).plateau_length
    assert stats.ks_2samp(theory.plateau_length_paths, runs).pvalue > 1e-3
    assert stats.ks_2samp(theory.plateau_length_paths + 15, runs).pvalue < 1e-3
    assert distance(runs, theory.plateau_length, theory.plateau_length_error) < CHANCE


def test_one_unstable_mode_gives_its_law_up_to_the_largest_N():
    small, large = (ld.plateau_length(PAIR, N=N, paths=400) for N in (10**6, 10**12))
    rate, error = large.escape_rate, small.plateau_length_error + large.plateau_length_error
    assert abs(large.plateau_length - small.plateau_length - np.log(1e6) / (2 * rate)) < error < 8
    assert abs(large.plateau_length_std - np.pi / 8**0.5 / rate) < large.plateau_length_std_error


def test_paths_that_have_not_ended_give_no_mean():
    with pytest.warns(UserWarning, match="of 50 paths at N = 1000, E_g has not fallen"):
        result = ld.plateau_length(PAIR, N=1000, horizon=60, paths=50)
    assert np.isnan(result.plateau_length)
    assert result.outcome == "undecided"
