"""Fixed points, critical rates and plateaus, against reference values and the learning curves."""

import math

import numpy as np
import pytest

import learndyn as ld
from agreement import reference
from learndyn.runs.api import analyse

CONSTANTS = reference("committee-machine")["constants"]
EQUAL = [[0.5, 0.5], [0.5, 0.5]]


def two(**values):
    return ld.Committee(**{"K": 2, "M": 2, "eta": 1.5} | values)


@pytest.mark.parametrize("case", CONSTANTS["plateaus"], ids=lambda c: f"{c['students']}-{c['eta']}")
def test_reference_plateau(case):
    found = ld.plateau(two(eta=case["eta"]), students=case["students"])
    numbers = [*found.R.values.ravel(), *found.Q.values[0], found.E_g, found.escape_rate]
    expected = [case[key] for key in ["R"] * 4 + ["Q_ii", "Q_12", "E_g", "escape_rate"]]
    np.testing.assert_allclose(numbers, expected, atol=1e-7)


def test_reference_plateau_lengths():
    ends = CONSTANTS["plateau_end"]
    found = [ld.plateau_length(two(Q0=EQUAL, perturbation=X)) for X in ends["X"]]
    lengths = [each.plateau_length.item() for each in found]
    assert [round(length, 2) for length in lengths] == ends["t"]
    np.testing.assert_allclose(np.diff(lengths), math.log(100) / 0.13957508, atol=1e-4)
    law = [analyse(two(Q0=EQUAL, perturbation=X), "plateau_law").plateau_length for X in ends["X"]]
    np.testing.assert_allclose(law, lengths, atol=1e-3)


@pytest.mark.parametrize(
    "values",
    [
        {"K": 3, "M": 3},
        {"K": 5, "M": 5, "eta": 0.3},
        {"K": 2, "M": 3},
    ],
)
@pytest.mark.slow
def test_lengths_grow_at_the_escape_rate_for_other_sizes(values):
    models = [ld.Committee(**{"eta": 0.5} | values, perturbation=X) for X in (1e-10, 1e-12)]
    height = ld.plateau(models[0]).E_g.item()
    short, long = (ld.plateau_length(model, level=0.9 * height) for model in models)
    step = (long.plateau_length - short.plateau_length) * long.escape_rate
    assert step.item() == pytest.approx(math.log(100), rel=1e-3)
    curve = ld.solve(models[1], [long.plateau_length.item() / 2, long.plateau_length.item()])
    np.testing.assert_allclose(curve.E_g, [height, 0.9 * height], rtol=2e-3)


@pytest.mark.parametrize(
    ("model", "options", "outcome", "message"),
    [
        (two(), {}, "never", "too symmetric"),
        (two(Q0=EQUAL), {}, "never", "too symmetric"),
        (two(gamma=0.2, perturbation=0.01), {}, "never", "it is stable"),
        (two(M=3, eta=0.5, perturbation=0.01), {}, "never", "comes to rest at 0.019,"),
        (two(perturbation=1e-6), {"horizon": 100}, "undecided", "not ended by t = 100"),
        (two(Q0=1, perturbation=0.99), {}, "skipped", "no plateau to measure"),
    ],
)
def test_a_plateau_without_an_end_has_no_length(model, options, outcome, message):
    with pytest.warns(UserWarning, match=message):
        found = ld.plateau_length(model, **options)
    assert found.outcome == outcome
    np.testing.assert_equal(found.plateau_length.item(), np.inf if outcome == "never" else np.nan)


def test_identical_students_have_a_plateau_only_up_to_a_rate():
    for eta in 4.4 + 1e-9 * np.arange(8):  # each rounds in its own way
        assert round(ld.plateau(two(eta=eta), students="Identical").Q[0, 0].item()) == 198
    with pytest.raises(ld.SolverError, match=r"no plateau at eta = 4\.6"):
        ld.plateau(two(eta=4.6), students="identical")


@pytest.mark.parametrize(
    "values",
    [{"T": [[1, 0.2], [0.2, 2]]}, {"w0": [1, 0.8], "v": [1, 0.8]}, {"w0": [1, -1]}, {"K": 3}],
)
def test_other_plateaus_are_unstable_fixed_points(values):
    found = ld.plateau(two(eta=0.5, **values))
    model = two(eta=0.5, **values | {"Q0": found.Q, "R0": found.R, "perturbation": 1e-11})
    np.testing.assert_allclose(ld.solve(model, 20).Q[0], found.Q, atol=1e-8)
    assert found.escape_rate > 0


def test_reference_critical_rate_and_eigenvalues():
    for eta_w, slope in (0, -0.04418477), ("eta", -0.00883891):
        found = ld.relaxation(two(eta_w=eta_w))
        assert found.eta_c.item() == pytest.approx(CONSTANTS["eta_c"], abs=1e-7)
        assert found.lambda_1.item() == pytest.approx(1.5 * slope, abs=1e-8)
    assert ld.relaxation(two(eta=1.8808)).E_g_rate.item() == pytest.approx(-0.144247, abs=1e-6)
    assert ld.relaxation(two(eta=2.17963)).overlap_rate.item() == pytest.approx(-0.096307, abs=3e-6)


@pytest.mark.parametrize(("w0", "M"), [([1], 1), ([1, 0.5], 3)])
@pytest.mark.parametrize("eta", [0.5, 1.6, 2.5])
def test_linear_units_have_a_closed_form(w0, M, eta):
    found = ld.relaxation(ld.Committee(activation="linear", w0=w0, M=M, eta=eta))
    scaled = eta * np.sum(np.square(w0))
    assert found.relative_eta.item() == pytest.approx(scaled / 2)
    assert found.E_g_rate.item() == pytest.approx(scaled**2 - 2 * scaled, abs=1e-8)


@pytest.mark.parametrize(
    "values",
    [
        {"T": [[1, 0.3, 0], [0.3, 2, 0], [0, 0, 3]], "v": [1, -0.8, 0.6], "w0": [1, -0.8, 0.6]},
        {"T": [[1, 0], [0, 1]], "w0": [1, 1, 1]},
    ],
)
def test_the_curves_converge_only_below_the_critical_rate(values):
    G = np.eye(3, len(values["T"]))
    eta_c = ld.relaxation(ld.Committee(**values)).eta_c.item()
    for factor, gap in (0.99, 1e-6), (1.01, 1e-8):
        Q0 = G @ values["T"] @ G.T + gap * np.eye(3)
        model = ld.Committee(**values, Q0=Q0, R0=G @ values["T"], eta=factor * eta_c)
        rate = np.diff(np.log(ld.solve(model, [280, 300]).E_g)).item() / 20
        assert rate == pytest.approx(ld.relaxation(model).E_g_rate.item(), rel=0.02)
        assert (rate > 0) == (factor > 1)


def test_a_weak_unit_sets_the_slowest_rates():
    """Its modes slow down as the square of its output weight."""
    weak, weaker = (ld.relaxation(two(v=[1, w], w0=[1, w])) for w in (0.02, 0.01))
    for name in ("lambda_1", "lambda_2"):
        assert (weak[name] / weaker[name]).item() == pytest.approx(4, rel=0.01)


def test_fixed_points_and_their_stability():
    found = ld.fixed_points(two())
    np.testing.assert_allclose(found.E_g, [0, 0.034627736, 0.041105979], atol=1e-8)
    assert found.unstable_modes.values.tolist() == [0, 1, 3]
    np.testing.assert_allclose(found.eigenvalues[2, :3], [0.139575, 0.106991, 0.020822], atol=1e-6)


@pytest.mark.parametrize(
    ("values", "E_g"),
    [({"eta": 2.5}, 0.025512239), ({"eta": 1, "label_noise": 0.1}, 0.0031911743)],
)
def test_the_stable_fixed_point_is_where_learning_ends(values, E_g):
    found = ld.fixed_points(two(**values))
    assert found.E_g[found.unstable_modes == 0].item() == pytest.approx(E_g, abs=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ld.relaxation(two(M=3)), "cannot copy M = 3"),
        (lambda: ld.relaxation(two(w0=0.5)), "no fixed output weight"),
        (lambda: ld.relaxation(two(label_noise=0.1)), "label noise"),
        (lambda: ld.relaxation(two(T=[[1, 1], [1, 1]])), "independent teachers"),
        (lambda: ld.plateau(two(eta={"initial": 1})), "not cover a schedule of eta"),
        (lambda: ld.plateau(two(activation="linear")), "non-linear"),
        (lambda: ld.fixed_points(two(K=100)), "2000 order parameters at most"),
        (lambda: ld.plateau_length(two(), level=0.1), "level: should lie below the plateau"),
        (lambda: ld.plateau_length(two(start="random")), "random start"),
    ],
)
def test_an_analysis_that_does_not_apply_says_why(call, message):
    with pytest.raises(ValueError, match=message):
        call()
