"""Inputs at the edge of what a model accepts."""

import numpy as np
import pytest

import learndyn as ld
from learndyn.exceptions import InputError
from learndyn.models.functions.formula import on_arrays, parse


def test_clusters_on_a_finite_set_take_gaussian_inputs():
    model = ld.Perceptron(alpha=1, clusters={"separation": 1, "alignment": 0.5})
    assert ld.simulate(model, 1, N=20).attrs["inputs"] == "gaussian"


@pytest.mark.parametrize("scale", [1, 100])
def test_overlaps_typed_to_six_digits_are_accepted(scale):
    Q0 = scale * np.array([[1, 0, 0.707107], [0, 1, 0.707107], [0.707107, 0.707107, 1]])
    for model in (
        ld.Committee(Q0=Q0, R0=Q0[:, :2] / scale**0.5, eta=0.1),
        ld.Committee(Q0=Q0, R0=Q0, T=Q0, eta=0.1),
    ):
        theory, runs = ld.solve(model, [0, 1]), ld.simulate(model, [0, 1], N=100_000)
        np.testing.assert_allclose(runs.Q[0, 0], Q0, atol=1e-5 * scale)
        np.testing.assert_allclose(runs.E_g[0], theory.E_g, atol=2e-3)
    with pytest.raises(InputError, match="no vectors have these overlaps"):
        ld.Committee(Q0=np.where((Q0 > 0) & (scale > Q0), 0.7072 * scale, Q0), M=2)


@pytest.mark.parametrize("keys", [{}, {"rule": "adatron"}, {"rule": "perceptron", "alpha": 2}])
def test_rho_is_the_cosine_of_the_angle(keys):
    loose = {"tolerance": 0.1} if "alpha" in keys else {}
    found = ld.solve(ld.Perceptron(Q0=4, R0=1, **keys), [0, 1], **loose)
    assert found.rho.values == pytest.approx(np.cos(np.pi * found.E_g.values))
    assert found.rho[0] == pytest.approx(0.5)


@pytest.mark.parametrize(
    "text",
    [
        "x if x > 1 else -x",
        "(0 < x <= 2)*erf(x) + sign(x)*abs(x)^1.5",
        "min(x, 1, x^2) + max(exp(x), cos(x)) - tanh(sin(x))",
        "log(x) if x > 0 else sqrt(-x)",
    ],
)
def test_a_formula_gives_the_same_on_arrays(text):
    formula, x = parse(text, ("x",)), np.linspace(-3, 3, 13)
    np.testing.assert_allclose(on_arrays(formula)(x), [formula.value({"x": v}) for v in x], 1e-14)
