"""The random numbers made inside kernels."""

import numba
import numpy as np
import pytest
from scipy import stats

from learndyn.numerics import random

KEY = np.uint64(2026)


@numba.njit
def sample(count, freedom):
    values, used = np.empty(count), 0
    for i in range(count):
        if freedom < 0:
            values[i], used = random.normal(KEY, used)
        else:
            values[i], used = random.chi_square(KEY, used, freedom)
    return values


def test_the_ziggurat_closes_at_the_peak():
    areas = random.WIDTHS[1:-1] * np.diff(random.HEIGHTS[1:])
    np.testing.assert_allclose(areas, random.WIDTHS[0] * random.HEIGHTS[1], 1e-9)


@numba.njit
def numbered(first, count):
    values = np.empty(count)
    random.normals(KEY, first, values, np.empty(count, np.int64))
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


@numba.njit
def chi_squares_without_a_shortcut(count, freedom):
    values, used, d = [], 0, freedom / 2 - 1 / 3
    while len(values) < count:
        x, used = random.normal(KEY, used)
        u, used = random.uniform(KEY, used)
        v = (1 + x / np.sqrt(9 * d)) ** 3
        if v > 0 and np.log(u) < x * x / 2 + d * (1 - v + np.log(v)):
            values.append(2 * d * v)
    return np.array(values)


@pytest.mark.parametrize("freedom", [2.0, 5.0, 98.0])
def test_the_shortcut_accepts_only_what_the_exact_test_does(freedom):
    exact = chi_squares_without_a_shortcut(1_000_000, freedom)
    np.testing.assert_array_equal(sample(len(exact), freedom), exact)


def test_a_chi_square_with_no_degrees_of_freedom_is_zero():
    assert not sample(9, 0.0).any()
