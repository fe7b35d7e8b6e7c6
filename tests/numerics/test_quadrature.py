"""The quadrature's estimate of its error, its symmetry, and the functions that it refuses."""

import numpy as np
import pytest

import learndyn as ld
from agreement import without_errors
from learndyn.numerics.quadrature import pairwise

pytestmark = pytest.mark.slow

UNIT = {"K": 1, "M": 1, "R0": 0.1}
FORMULAS = {"erf": "erf({}/sqrt(2))", "relu": "max({}, 0)"}


def uneven(K, M, length):
    R0 = np.random.default_rng(0).uniform(-0.15, 0.3, (K, M))
    return {"T": length, "Q0": length * np.diag(np.linspace(0.7, 1, K)), "R0": length * R0}


def assert_covered(found, exact, tolerance):
    for name in without_errors(exact):
        stated = found[f"{name}_error"]
        assert (abs(found[name] - exact[name]) <= stated).all(), name
        assert stated.max() <= tolerance * abs(exact[name]).max(), name


@pytest.mark.parametrize("length", [1, 10])
@pytest.mark.parametrize("name", FORMULAS)
def test_the_estimate_covers_the_error_of_a_sum_of_units(name, length):
    model = ld.Committee(**uneven(2, 2, length), activation=name, eta=0.5, label_noise=0.1)
    t = [0, 0.5, 2, 5][: 3 if name == "relu" else 4]
    assert_covered(ld.solve(model, t, method="quadrature"), ld.solve(model, t), 1e-4)


@pytest.mark.parametrize(
    ("name", "K", "M", "length", "tolerance"),
    [("erf", 2, 1, 10, 1e-4), ("erf", 3, 3, 10, 1e-2), ("relu", 4, 2, 1, 1e-2)],
)
def test_the_estimate_covers_the_error_for_a_target(name, K, M, length, tolerance):
    keys, t = uneven(K, M, length) | {"activation": name, "eta": 0.3}, [0, 0.5, 2]
    target = {"formula": " + ".join(FORMULAS[name].format(f"y{n + 1}") for n in range(M))}
    found = ld.solve(ld.Committee(**keys, target=target), t)
    assert_covered(found, ld.solve(ld.Committee(**keys), t), tolerance)


def test_a_finer_tolerance_is_met_or_warned_of(monkeypatch):
    model = ld.Committee(**UNIT, T=4, eta=1.5)
    exact = ld.solve(model, [0, 3])
    assert_covered(ld.solve(model, [0, 3], method="quadrature", tolerance=1e-8), exact, 1e-8)
    monkeypatch.setattr(pairwise, "LEAST_STEP", 0.5)
    with pytest.warns(UserWarning, match="did not reach the tolerance 1e-08"):
        ld.solve(model, [0, 3], method="quadrature", tolerance=1e-8)


def test_quadrature_keeps_the_symmetry_that_a_tiny_perturbation_breaks():
    keys = {"K": 2, "M": 2, "eta": 1.5, "perturbation": 1e-8}
    closed = ld.plateau_length(ld.Committee(**keys))
    found = ld.plateau_length(ld.Committee(**keys, activation={"formula": "erf(x/sqrt(2))"}))
    for name in "plateau_length", "plateau_height", "escape_rate":
        assert found[name] == pytest.approx(closed[name].item(), rel=1e-4)


def test_the_analyses_of_a_smooth_activation_describe_its_curve():
    model = ld.Committee(K=2, M=2, activation="tanh", eta=1, perturbation=1e-6)
    plateau, rates = ld.plateau(model), ld.relaxation(model)
    curve = ld.solve(model, [80, 100, 230, 250])
    gap = curve.R[:2, 0, 0] - curve.R[:2, 0, 1]
    assert curve.E_g[0] == pytest.approx(plateau.E_g.item(), rel=1e-3)
    assert np.log(gap[1] / gap[0]) / 20 == pytest.approx(plateau.escape_rate.item(), rel=1e-2)
    assert np.log(curve.E_g[3] / curve.E_g[2]) / 20 == pytest.approx(
        rates.E_g_rate.item(), rel=0.05
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"activation": {"formula": "sqrt(x)"}}, r"^activation: .*sqrt\(x\).* NaN"),
        ({"activation": {"formula": "exp(x*x)"}}, r"^activation: .*exp\(x\*x\).* grows too fast"),
        ({"activation": {"formula": "sign(x)"}}, "^activation: .* jumps"),
        ({"teacher_activation": {"formula": "1/x"}}, "^teacher_activation: .* pole"),
        ({"target": {"formula": "log(y1)"}}, "^target: .* NaN.* at y1 = "),
        ({"target": {"formula": "exp(y1*y1/2)"}}, "^target: .* grows too fast"),
        ({"loss": {"formula": "log(output)*label"}}, "^loss: .* NaN"),
    ],
)
def test_a_function_without_an_average_is_named(keys, words):
    with pytest.raises(ValueError, match=words):
        ld.solve(ld.Committee(**UNIT, **keys), 1)
