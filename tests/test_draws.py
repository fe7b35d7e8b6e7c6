"""The random numbers made inside kernels."""

import numba
import numpy as np
import pytest
from scipy import stats

from learndyn.simulators import draws

KEY = np.uint64(2026)


@numba.njit
def sample(count, freedom):
    values, used = np.empty(count), 0
    for i in range(count):
        if freedom < 0:
            values[i], used = draws.normal(KEY, used)
        else:
            values[i], used = draws.chi_square(KEY, used, freedom)
    return values


def test_the_ziggurat_closes_at_the_peak():
    areas = draws.WIDTHS[1:-1] * np.diff(draws.HEIGHTS[1:])
    np.testing.assert_allclose(areas, draws.WIDTHS[0] * draws.HEIGHTS[1], 1e-9)


@numba.njit
def numbered(first, count):
    values = np.empty(count)
    draws.normals(KEY, first, values)
    return values


def test_numbered_normals_do_not_depend_on_where_a_block_starts():
    np.testing.assert_array_equal(numbered(0, 5000)[777:], numbered(777, 4223))


@pytest.mark.parametrize("in_blocks", [False, True])
def test_normals_are_gaussian_into_the_tails_and_independent(in_blocks):
    values = numbered(0, 20_000_000) if in_blocks else sample(20_000_000, -1.0)
    edges = np.array([-np.inf, *np.linspace(-4.6, 4.6, 185), np.inf])
    counts = np.histogram(values, edges)[0]
    assert stats.chisquare(counts, len(values) * np.diff(stats.norm.cdf(edges))).pvalue > 1e-3
    assert abs(np.mean(values[1:] * values[:-1])) < 4 / len(values) ** 0.5


@pytest.mark.parametrize("freedom", [1, 2, 3, 6, 998])
def test_chi_squares(freedom):
    assert stats.kstest(sample(300_000, float(freedom)), stats.chi2(freedom).cdf).pvalue > 1e-3


def test_no_freedom_gives_zero():
    assert not sample(9, 0.0).any()
