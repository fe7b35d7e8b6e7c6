"""Simulations of a committee with closed forms, against the theory."""

import numpy as np
import pytest
import xarray as xr
from scipy import special

import learndyn as ld
from agreement import CHANCE, distance, moments, reference, two_sample_distance
from learndyn.models.activations.erf import sigmoid
from learndyn.models.limits import Limits
from learndyn.runs.execute import execute
from learndyn.runs.registry import lookup

CASES = {case["id"]: case["model"] for case in reference("committee-machine")["cases"]}
EVERYTHING = CASES["all-terms-K3-M2"]
FALLING = {"initial": 0.4, "timescale": 2}
RANDOM = ld.Committee(K=2, M=2, eta=1.5, start="random")


def request(model, **options):
    return lookup.simulation(model, options, Limits())


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (EVERYTHING, {"N": 2000}),
        (EVERYTHING, {"N": 300, "method": "literal"}),
        (EVERYTHING, {"N": 300, "inputs": "binary"}),
        (EVERYTHING | {"activation": "linear", "eta": 0.3}, {"N": 2000}),
        (EVERYTHING | dict.fromkeys(["eta", "eta_w", "gamma", "gamma_w"], FALLING), {"N": 2000}),
        ({"K": 2, "T": [[1, 1], [1, 1]], "R0": 0.1, "eta_w": "eta"}, {"N": 2000}),
    ],
)
@pytest.mark.filterwarnings("ignore:units 1 and 2 start alike")
def test_simulations_meet_the_theory(values, options):
    model, t = ld.Committee(**values), [0, 1, 8]
    runs, theory = ld.simulate(model, t, runs=48, **options), ld.solve(model, t)
    for name in ("E_g", "E_p", "Q", "R", "w"):
        np.testing.assert_allclose(runs[name][0, 0], theory[name][0], atol=1e-12)
        assert distance(runs[name], theory[name], 0.5 / options["N"]) < CHANCE


def test_the_tabled_sigmoid_is_erf_to_rounding():
    x = np.concatenate([np.linspace(-12, 12, 5001), [1e-300, 9, 1e100]])
    g, slope = np.transpose([sigmoid(each) for each in x])
    np.testing.assert_allclose(g, special.erf(x / np.sqrt(2)), rtol=1e-15)
    np.testing.assert_allclose(slope, np.sqrt(2 / np.pi) * np.exp(-x * x / 2), rtol=0, atol=1e-15)


def test_a_random_start_is_that_of_independent_weights():
    model = ld.Committee(Q0=[[0.5, 0], [0, 2]], T=[[1, 0.5], [0.5, 2]], start="random")
    runs = ld.simulate(model, 0, N=5, runs=2000, threads=1).isel(t=0)
    J = np.random.default_rng(0).standard_normal((2000, 2, 5)) * np.sqrt([[0.1], [0.4]])
    plain = runs.copy()
    plain["Q"] = runs.Q.dims, J @ J.transpose(0, 2, 1)
    plain["R"] = runs.R.dims, J[..., :2] @ np.linalg.cholesky(model.T).T
    assert two_sample_distance(moments(runs), moments(plain)) < CHANCE


def test_a_hundred_thousand_inputs_cross_the_plateau():
    result = ld.simulate(RANDOM, [30, 200], N=100_000)
    assert result.E_g[0, 0].item() == pytest.approx(0.0346, abs=5e-4)
    assert result.E_g[0, 1] < 1e-4


def test_small_N_takes_the_literal_method_or_is_refused():
    assert ld.simulate(RANDOM, 1, N=4).attrs["method"] == "literal"
    with pytest.raises(ValueError, match=r"N > K \+ M = 4"):
        ld.simulate(RANDOM, 1, N=4, method="chain")
    with pytest.raises(ValueError, match=r"N: must be at least K \+ M = 4"):
        ld.simulate(RANDOM, 1, N=3)


@pytest.mark.parametrize("method", ["chain", "literal"])
def test_divergence_is_reported_with_time_and_rate(method):
    linear = ld.Committee(K=1, M=1, activation="linear", eta=3)
    with pytest.raises(ld.SolverError, match=r"run 0 diverged.* t = [5-7]\.\d+, with eta = 3"):
        ld.simulate(linear, [1000], N=500, method=method)
    with pytest.warns(UserWarning, match=r"seems to diverge.* t = \d+.*eta = 20"):
        ld.simulate(ld.Committee(K=2, M=2, eta=20), [200], N=50, method=method)


@pytest.mark.parametrize("method", ["chain", "literal"])
def test_an_error_lost_in_rounding_lies_within_its_stated_error(method):
    runs = ld.simulate(RANDOM, np.arange(1000, 1020), N=50, runs=2, method=method)
    assert (abs(runs.E_g) <= runs.E_g_error).all()
    assert runs.E_g_error.max() < 1e-12


@pytest.mark.parametrize("eta_w", [0, 1])
def test_matching_renumbers_the_units_and_changes_nothing_else(eta_w):
    model = ld.Committee(K=2, M=2, start="random", eta_w=eta_w, w0=[1, -1 if eta_w else 1])
    options = {"t": [1, 1000], "N": 50, "runs": 16}
    plain, ordered = (execute(request(model, **options, match=each)) for each in (False, True))
    assert abs(plain.R[:, -1].mean("run") - np.eye(2)).max() > 0.2
    np.testing.assert_allclose(ordered.R[:, -1] - np.eye(2), 0, atol=0.01)
    for i in range(16):
        again = ld.Committee(Q0=ordered.Q[i, 0], R0=ordered.R[i, 0], w0=ordered.w[i, 0])
        assert ld.solve(again, 0).E_g.item() == pytest.approx(plain.E_g[i, 0].item())


def test_simulated_lengths_are_where_the_curves_cross_the_level():
    options = {"N": 100, "runs": 4, "level": 0.017}
    runs = execute(request(RANDOM, t=np.arange(200), **options))
    last_above = (runs.E_g > 0.017).astype(int).sortby("t", ascending=False).idxmax("t")
    np.testing.assert_equal(np.floor(runs.plateau_length.values), last_above.values)
    coarse = execute(request(RANDOM, t=[0.5, 199], **options))
    xr.testing.assert_equal(coarse.plateau_length, runs.plateau_length)
    with pytest.warns(UserWarning, match="in 4 of 4 runs"):
        assert execute(request(RANDOM, t=5, **options)).plateau_length.isnull().all()
