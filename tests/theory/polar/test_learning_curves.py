"""The equations of motion on fresh examples."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import learndyn as ld
from agreement import CHANCE, assert_solves, reference, without_errors

CASES = reference("online-perceptron")["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
@pytest.mark.slow
def test_the_solution_matches_the_reference(case):
    _, result = assert_solves(case)
    if result.attrs["method"] != "ode":
        assert_solves(case, method="ode")


@pytest.mark.parametrize("start", [{"Q0": 0}, {"R0": 1}, {"R0": -1}, {"Q0": 1e-8}, {"R0": -0.6}])
def test_the_ode_matches_the_exact_hebbian_solution(start):
    model = ld.Perceptron(
        eta={"initial": 2, "power": 0.5},
        gamma={"initial": 0.3, "timescale": 5},
        teacher={"flip": 0.1, "sigma": 0.4, "wedge": 0.5},
        **start,
    )
    t, x = [1e-6, 1, 1e3, 1e6], [-1, 0.3]
    engine, exact = (ld.solve(model, t, x, [0.5], method=method) for method in ("ode", "hebbian"))
    xr.testing.assert_allclose(*map(without_errors, (engine, exact)), rtol=1e-6, atol=1e-9)


def test_clusters_without_separation_are_no_clusters():
    values = {"rule": "perceptron", "teacher": {"flip": 0.1, "omega": 0.9, "wedge": 0.3}}
    plain = ld.solve(ld.Perceptron(**values), [1, 50]).drop_vars("lambda_eff")
    split = ld.solve(ld.Perceptron(clusters={"separation": 0, "alignment": 0.4}, **values), [1, 50])
    xr.testing.assert_allclose(*map(without_errors, (split.drop_vars("D"), plain)), rtol=1e-9)


def test_errors_and_densities_with_clusters_match_sampled_fields():
    teacher = {"flip": 0.1, "omega": 0.9, "wedge": 0.6}
    model = ld.Perceptron(clusters={"separation": 2, "alignment": 0.4}, teacher=teacher)
    grid = np.linspace(-12, 12, 241)
    at = ld.solve(model, 1, x=grid, y=grid).isel(t=0)
    Q, R, D, n, random = at.Q.item(), at.R.item(), at.D.item(), 10**6, np.random.default_rng(0)
    x, y = random.multivariate_normal([2 * D, 0.8], [[Q, R], [R, 1]], n).T
    z = 0.9 * y + np.sqrt(0.19) * random.standard_normal(n)
    T = np.sign(z) * np.sign(abs(z) - 0.6) * np.where(random.random(n) < 0.1, -1, 1)
    sampled = [np.mean(x * y < 0), np.mean(x * T < 0), np.mean(y * T < 0)]
    np.testing.assert_allclose([at.E_g, at.E_p, at.lambda_real], sampled, atol=4 * 0.5 / n**0.5)

    prior = at.y.copy(data=(stats.norm.pdf(grid - 0.8) + stats.norm.pdf(grid + 0.8)) / 2)
    marginal = (at.conditional_density.sel(T=1) * prior).integrate("y")
    np.testing.assert_allclose(marginal, at.density, atol=1e-10)


def test_a_student_that_makes_no_mistakes_stays_put_until_the_noise_starts():
    model = ld.Perceptron(rule="perceptron", R0=1, teacher={"flip": {"steps": [[0, 0], [2, 0.2]]}})
    result = ld.solve(model, [0, 2, 3])
    assert list(result.E_g[:2]) == [0, 0]
    assert list(result.lambda_real) == [0, 0.2, 0.2]
    noisy = ld.solve(ld.Perceptron(rule="perceptron", R0=1, teacher={"flip": 0.2}), 1)
    assert result.E_g[2] == pytest.approx(noisy.E_g.item(), rel=1e-8)


def test_E_g_stays_right_when_Q_overflows():
    rule = {"name": "optimal", "assumed_flip": 0.01}
    model = ld.Perceptron(rule=rule, R0=0.2, teacher={"flip": 0.2})
    theory, runs = ld.solve(model, 1e6), ld.simulate(model, 1500, N=300, runs=8)
    assert np.isinf([theory.Q.item(), runs.Q.min()]).all()
    assert theory.E_g.item() == pytest.approx(0.30493842, rel=1e-6)
    assert abs(runs.E_g.mean() - theory.E_g.item()) < CHANCE * runs.E_g.std() / 8**0.5


def test_in_region_III_the_overlap_falls_to_zero_and_stays_there():
    rule = {"name": "optimal", "assumed_flip": 0.1}
    result = ld.solve(ld.Perceptron(rule=rule, R0=0.8, teacher={"flip": 0.4}), [2, 50, 1e6])
    assert 2 < result.attrs["lost_at"] < 50
    assert result.E_g[0] == pytest.approx(0.25939534)
    assert list(result.E_g[1:]) == [0.5, 0.5]
    assert np.isinf(result.Q[1:]).all()
    assert np.isnan(result.R[1:]).all()


def test_the_optimal_rule_never_uses_sqrt_Q_for_rho_silently():
    assert ld.simulate(ld.Perceptron(rule="optimal", Q0=0), 1, 50).attrs["overlap"] == "sqrtQ"
    assert ld.simulate(ld.Perceptron(rule="optimal", R0=0.2), 1, 50).attrs["overlap"] == "known"
    with pytest.warns(UserWarning, match="takes sqrt"):
        ld.solve(ld.Perceptron(rule="optimal", Q0=0, gamma=0.1), 1)


STEPS = {"flip": {"steps": [[0, 0.1], [1, 0.2]]}}
CLUSTERS = {"separation": 1, "alignment": 0.5}


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"rule": "adatorn"}, "did you mean 'adatron'"),
        ({"rule": {"name": "hebb", "width": 2}}, "rule.width: is an option of the rule 'cutoff'"),
        ({"rule": "optimal"}, "positive R0, or Q0: 0"),
        ({"rule": {"name": "optimal", "assumed_flip": 0.1}, "Q0": 0}, "divides by rho"),
        ({"rule": {"name": "optimal", "overlap": "SQRTQ"}}, "Q0: must be below 1"),
        ({"rule": "adatron", "Q0": 0}, "never leaves J = 0"),
        ({"rule": "cutoff", "Q0": 0}, "never leaves J = 0"),
        ({"normalise": True, "Q0": 0}, "cannot be normalised"),
        ({"teacher": STEPS, "alpha": 2}, "labels are drawn once"),
        ({"teacher": {"flip": {"steps": [[1, 0.1]]}}}, "start at 0"),
        ({"teacher": {"sigma": 1, "omega": 0.5}}, "give only one"),
    ],
)
def test_meaningless_models_are_refused_with_the_reason(values, reason):
    with pytest.raises(ValueError, match=reason):
        ld.Perceptron(**values)


def test_a_model_without_a_theory_can_still_be_simulated():
    model = ld.Perceptron(alpha=2, rule={"name": "optimal", "adaptation_rate": 1}, R0=0.2)
    with pytest.raises(ValueError, match=r"only be simulated.*alpha"):
        ld.solve(model, 1)
    assert 0 < ld.simulate(model, 1, N=200, inputs="gaussian").E_tr < 0.5


def test_clusters_need_gaussian_inputs():
    with pytest.raises(ValueError, match="Gaussian inputs"):
        ld.simulate(ld.Perceptron(clusters=CLUSTERS), 1, N=20, inputs="binary")
