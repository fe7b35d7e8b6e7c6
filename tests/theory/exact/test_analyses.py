"""The analyses of learning from fresh examples, against tables and against the equations."""

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, distance, reference

TABLES = reference("online-perceptron")
OMEGA = {"omega": 0.95105652}
CLUSTERS = {"separation": 3, "alignment": 0.2}
ROOT_2PI = np.sqrt(2 * np.pi)


def model_of(row, name="optimal"):
    rule = {"name": name} | {key: row[key] for key in ("assumed_flip", "width") if key in row}
    teacher = {key: row[key] for key in ("flip", "omega") if key in row}
    return ld.Perceptron(rule=rule, R0=0.5, teacher=teacher)


@pytest.mark.parametrize(
    ("table", "rule", "column", "exponent"),
    [
        ("optimal_output_noise", "optimal", "C", 1),
        ("misestimated_output_noise", "optimal", "C", 1),
        ("cutoff_output_noise", "cutoff", "C", 1),
        ("optimal_weight_noise", "optimal", "A", 0.5),
    ],
)
def test_prefactors_of_power_laws_match_the_reference(table, rule, column, exponent):
    for row in TABLES[table]:
        model = model_of(row, rule)
        law = ld.asymptote(model, 1e8)
        assert (law.prefactor, law.exponent) == (pytest.approx(row[column], rel=1e-6), exponent)
        assert ld.solve(model, 1e8).E_g.item() == pytest.approx(law.E_g.item(), rel=1e-3)


def annealed(c, power=1, timescale=10):
    return {"initial": c / timescale**power, "timescale": timescale, "power": power}


LAWS = {
    "hebb: E_g*alpha^(1/2)": {},
    "perceptron: E_g*alpha^(1/3)": {"rule": "perceptron"},
    "adatron: E_g*alpha": {"rule": "adatron"},
    "adatron, eta=1.5: E_g*alpha": {"rule": "adatron", "eta": 1.5},
    "optimal: E_g*alpha": {"rule": "optimal", "Q0": 0},
    "normalised perceptron, eta=2*sqrt(2*pi)/alpha: E_g*alpha": {
        "rule": "perceptron",
        "normalise": True,
        "eta": annealed(2 * ROOT_2PI),
    },
    "adatron, omega=0.95105652, eta=alpha^(-1/2): E_g*alpha^(1/4)": {
        "rule": "adatron",
        "teacher": OMEGA,
        "eta": annealed(1, 0.5),
    },
    "adatron, omega=0.95105652, best c: E_g*alpha^(1/2)": {
        "rule": "adatron",
        "teacher": OMEGA,
        "eta": annealed(10.689594),
    },
    "perceptron, separation=3, alignment=0.2: E_g*alpha^(1/3)": {
        "rule": "perceptron",
        "clusters": CLUSTERS,
    },
    "hebb, separation=3, alignment=0.2: E_g(inf)": {"clusters": CLUSTERS},
}
CONSTANTS = TABLES["asymptotic_constants"]


@pytest.mark.parametrize("name", LAWS)
def test_power_laws_match_the_reference_and_the_equations(name):
    model = ld.Perceptron(**LAWS[name])
    law = ld.asymptote(model, 1e8)
    assert law.prefactor == pytest.approx(CONSTANTS[name], rel=1e-6)
    assert ld.solve(model, 1e8).E_g.item() == pytest.approx(law.E_g.item(), rel=1e-3)


def test_other_asymptotic_constants_match_the_reference():
    growth = ld.solve(ld.Perceptron(rule="perceptron", Q0=0), 1e9).Q.item() / 1e6
    slow = ld.residual_error(ld.Perceptron(rule="perceptron", normalise=True, eta=1e-4)).E_g / 1e-4
    assert growth == pytest.approx(CONSTANTS["perceptron: Q/alpha^(2/3)"], rel=1e-5)
    assert slow == pytest.approx(
        CONSTANTS["normalised perceptron: E_g(inf)/eta as eta->0"], rel=1e-6
    )

    edge = CONSTANTS["width=1: largest flip with E_g->0"]
    below, above = (model_of({"flip": edge + step}, "cutoff") for step in (-1e-7, 1e-7))
    assert ld.asymptote(below).prefactor > 1e5
    assert np.isnan(ld.asymptote(above).prefactor)

    best = CONSTANTS["adatron, omega=0.95105652: best c in eta=c/alpha"]
    left, middle, right = (
        ld.asymptote(
            ld.Perceptron(rule="adatron", teacher=OMEGA, eta=annealed(best + step))
        ).prefactor
        for step in (-1e-3, 0, 1e-3)
    )
    assert left > middle < right


@pytest.mark.parametrize("row", TABLES["robustness_boundaries"], ids=str)
def test_the_robustness_boundaries_separate_the_regions(row):
    result = ld.robustness(model_of(row))
    first, second = row["flip_I_II"], row["flip_II_III"]
    np.testing.assert_allclose([result.flip_I_II, result.flip_II_III], [first, second], 1e-7)
    flips = first - 1e-4, first + 1e-4, second - 1e-4, second + 1e-4
    errors = [ld.residual_error(model_of(row | {"flip": flip})).E_g.item() for flip in flips]
    assert 0 == errors[0] < errors[1] < errors[2] < errors[3] == 0.5


def test_residual_errors_match_the_reference():
    for row in TABLES["robustness_residual"]:
        assert ld.residual_error(model_of(row)).E_g == pytest.approx(row["E_g"], rel=1e-7)


def test_the_optimal_modulation_matches_the_reference():
    for row in TABLES["optimal_modulation"]:
        np.testing.assert_allclose(
            ld.modulation(model_of(row), row["u"], row["rho"]).F, row["F"], 1e-7
        )
    assert pytest.approx(1) == ld.modulation(model_of({}), -1, 1 - 1e-12).F  # AdaTron, far out


@pytest.mark.parametrize("row", TABLES["hebb_finite_size"], ids=str)
def test_finite_size_moments_match_the_reference_and_simulation(row):
    model = ld.Perceptron(Q0=0)
    exact = ld.finite_size(model, row["t"], row["N"]).squeeze()
    result = [exact.R, exact.R_std**2, exact.Q, exact.Q_std**2]
    np.testing.assert_allclose(
        result, [row[k] for k in ("mean_R", "var_R", "mean_Q", "var_Q")], 1e-7
    )
    runs = ld.simulate(model, row["t"], row["N"], runs=3000, threads=1)
    assert distance(runs.Q, exact.Q) < CHANCE
    assert distance((runs.Q - exact.Q) ** 2, exact.Q_std**2) < CHANCE


@pytest.mark.parametrize(
    ("teacher", "bayes", "on_line_over_bayes"),
    [
        ({}, [0.2543730, 0.0839352, 0.0220088], 2),
        ({"flip": 0.1}, [0.3080577, 0.1471117, 0.0449308], 2),
        ({"omega": np.cos(0.1 * np.pi)}, [0.2696001, 0.1153310, 0.0516817], 1),
    ],
)
def test_bayes_learning_matches_the_reference(teacher, bayes, on_line_over_bayes):
    model = ld.Perceptron(rule="optimal", Q0=0, teacher=teacher)
    np.testing.assert_allclose(ld.offline(model, [0, 1, 5, 20]).E_g, [0.5, *bayes], atol=6e-8)
    ratio = ld.solve(model, 1e6).E_g / ld.offline(model, 1e6).E_g
    assert ratio.item() == pytest.approx(on_line_over_bayes, rel=1e-4)


def test_gibbs_learning_has_its_known_prefactor():
    assert ld.offline(ld.Perceptron(), 1e6, "Gibbs").E_g.item() * 1e6 == pytest.approx(
        0.62466, abs=1e-5
    )


def test_an_analysis_refuses_a_model_that_it_does_not_cover():
    with pytest.raises(ValueError, match="known power law"):
        ld.asymptote(ld.Perceptron(rule="perceptron", teacher={"flip": 0.1}))
    with pytest.raises(ValueError, match=r"not cover teacher\.wedge"):
        ld.offline(ld.Perceptron(teacher={"wedge": 1}), 1)
