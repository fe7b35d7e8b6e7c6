"""Interval arithmetic on formulas, and the breakpoints and peaks that it finds."""

import numpy as np
import pytest

from learndyn.models.functions.features import features
from learndyn.models.functions.formula import on_arrays, parse
from learndyn.models.functions.intervals import Interval, enclose


def features_of(text):
    return features(parse(text, ("x",)), -37.0, 37.0)


@pytest.mark.parametrize(
    "text",
    [
        "x*y - x/(1 + y*y)",
        "tanh(x*y) + erf(x - y)*exp(-x^2)",
        "sin(3*x)*cos(y/2) - x^3",
        "max(x, y/2, -1) - min(x*x, y) + abs(x - y)",
        "sqrt(1 + x^2)*log(2 + sin(y)) + 2^x + (1 + y^2)^-1.5",
        "(x if x > y else y^2) + sign(x)*(0 < y <= 1)",
    ],
)
def test_the_bounds_contain_every_value_in_a_box(text):
    formula, random = parse(text, ("x", "y")), np.random.default_rng(0)
    low, width = random.normal(0, 2, (2, 500)), 10 ** random.uniform(-6, 1, (2, 500))
    bounds = enclose(formula, [Interval(a, a + w) for a, w in zip(low, width, strict=True)]).value
    values = on_arrays(formula)(*(low[:, None] + width[:, None] * random.random((2, 200, 500))))
    assert np.all((values >= bounds.low - 1e-13) & (values <= bounds.high + 1e-13))
    assert np.median(bounds.width / (np.ptp(values, axis=0) + 1e-300)) < 2


@pytest.mark.parametrize(
    ("text", "breaks"),
    [
        ("1.001 < x < 1.002", [1.001, 1.002]),
        ("max(x, 0.999*x)", [0]),
        ("x if x > 0 else exp(x) - 1", [0]),
        ("x + 1e-12*(x > 9)", [9]),
        ("sign(x)*(abs(x) > 0.5)", [-0.5, 0.5]),
        ("log(x) if x > 1 else 0", [1]),
        ("1/(x - 3)", [3]),
        ("sign(sin(x/4))", np.arange(-2, 3) * 4 * np.pi),
        ("x/(1 + exp(-100*x))", []),
        ("max(x, x)", []),
    ],
)
def test_the_breakpoints_of_a_formula_are_found(text, breaks):
    np.testing.assert_allclose(features_of(text).breaks, breaks, rtol=1e-14)


@pytest.mark.parametrize("seed", range(8))
def test_windows_and_peaks_of_any_scale_are_found(seed):
    random = np.random.default_rng(seed)
    at, (half, height) = random.uniform(-30, 30), 10 ** random.uniform(-12, [0, 6])
    z = f"((x - {at})/{half})"
    for window in f"abs{z} < 1", f"{z}^2 < 1", f"exp(-{z}^2) > exp(-1)":
        breaks = features_of(f"{height}*({window})").breaks
        np.testing.assert_allclose(breaks, [at - half, at + half], rtol=1e-14)
    for peak in f"exp(-{z}^2)", f"1/(1 + {z}^2)", f"1 - tanh{z}^2":
        assert np.abs(features_of(f"x + {height}*({peak})").points - at).min() < half


def test_the_search_gives_up_on_endless_oscillation():
    assert features_of("sin(1/x)") is None
