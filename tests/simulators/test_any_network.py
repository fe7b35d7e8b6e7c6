"""Simulations with batches, spectra, drift, tasks and any function, against exact results."""

import math

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, distance, without_errors

PAIR = {"K": 2, "M": 2, "perturbation": 0.3}
LINEAR = {"K": 1, "M": 1, "activation": "linear", "Q0": 0, "label_noise": 0.5}
METHODS = pytest.mark.parametrize("method", ["chain", "literal"])


@METHODS
def test_a_linear_unit_follows_the_exact_map_of_its_batches(method):
    def expected(b):
        h, E_g = 0.9 / 10, [0.5]
        for _ in range(4):
            E_g.append(((1 - h * b) ** 2 + h * h * b * 11) * E_g[-1] + h * h * b * 10 * 0.25 / 2)
        return np.array(E_g)

    model = ld.Committee(**LINEAR, eta=0.9, batch={"fraction": 0.5})
    runs = ld.simulate(model, 0.5 * np.arange(5), N=10, runs=1000, method=method, threads=1)
    assert distance(runs.E_g, expected(5)) < CHANCE
    assert distance(runs.E_g, expected(1)) > CHANCE


@pytest.mark.parametrize(
    ("method", "sizes"), [("chain", [3, 9]), ("literal", [3, 9]), ("literal", [1, 11])]
)
def test_a_linear_unit_follows_the_exact_recursion_on_a_spectrum(method, sizes):
    def expected(values):
        values, e = np.repeat(values, sizes), np.repeat(np.divide([0.7, 0.3], sizes), sizes)
        h, E_g = 0.35 / 12, []
        for _ in range(37):
            E_g.append(values @ e / 2)
            e = (1 - 2 * h * values + 2 * (h * values) ** 2) * e
            e += h * h * values * (2 * E_g[-1] + 0.25)
        return np.array(E_g[::12])

    spectrum = {"values": [3, 0.5], "fractions": sizes, "teacher": [0.7, 0.3]}
    model = ld.Committee(**LINEAR, eta=0.35, spectrum=spectrum)
    runs = ld.simulate(model, range(4), N=12, runs=600, method=method, threads=1)
    assert distance(runs.E_g, expected([3, 0.5])) < CHANCE
    assert distance(runs.E_g[:, 1:], expected([3, 1])[1:]) > CHANCE


@METHODS
def test_a_drifting_teacher_keeps_its_overlap_with_a_student_at_rest(method):
    model = ld.Committee(K=1, M=1, Q0=1, R0=1, eta=0, drift=0.5, batch=2)
    runs = ld.simulate(model, [0.2, 2], N=10, runs=300, method=method, threads=1)
    np.testing.assert_allclose(runs.Q, 1)
    np.testing.assert_allclose(runs.R[:, 0], 0.9)
    assert distance(runs.R[:, 1], 0.9**10) < CHANCE
    assert distance(runs.R[:, 1], 0.9**20) > CHANCE


@METHODS
def test_each_run_carries_its_student_into_a_phase(method):
    values, options = PAIR | {"tasks": {"count": 2}}, {"N": 20, "runs": 2, "method": method}
    plain = ld.simulate(ld.Committee(**values), [2], **options).isel(t=0)
    model = ld.Committee(**values, phases=[{"from": 2, "task": 2, "eta": 0}])
    phased = ld.simulate(model, [2, 3], **options)
    for name in "Q", "R", "E_task":
        np.testing.assert_allclose(phased[name], np.stack([plain[name]] * 2, axis=1), atol=1e-14)
    np.testing.assert_array_equal(phased.E_g, phased.E_task[..., 1])


@METHODS
@pytest.mark.slow
def test_phases_may_pass_between_the_local_rate_and_any_other_step(method):
    phases = [{"from": 1, "eta": 0.3, "drift": 0.2}, {"from": 2, "eta": "local", "drift": 0}]
    model, t = ld.Committee(**PAIR, eta="local", label_noise=0.2, phases=phases), [0.5, 1.5, 3]
    runs, theory = ld.simulate(model, t, N=200, runs=24, method=method), ld.solve(model, t)
    for name in without_errors(theory):
        assert distance(runs[name], theory[name], 0.5 / 200) < CHANCE


def erf(x):
    return math.erf(x / math.sqrt(2))


@pytest.mark.parametrize(
    ("values", "rtol"),
    [
        ({"activation": erf}, 1e-5),
        ({"target": {"formula": "erf(y1/sqrt(2)) + erf(y2/sqrt(2))"}}, 1e-3),
    ],
)
def test_a_function_equal_to_erf_gives_its_run_and_its_errors(values, rtol):
    options = {"t": [0, 10, 50, 150], "N": 50, "level": 0.01}
    closed, own = (ld.simulate(ld.Committee(**PAIR | v), **options) for v in ({}, values))
    assert 0 < closed.E_g[0, -1] < 1e-4
    np.testing.assert_allclose(own.R, closed.R, atol=1e-8)
    for name in "E_g", "plateau_length":
        np.testing.assert_allclose(own[name], closed[name], rtol)


def test_a_target_that_jumps_is_measured_to_a_percent():
    model = ld.Committee(**LINEAR, target={"formula": "sign(y1)"}, eta=0.3)
    runs = ld.simulate(model, [1, 10], N=50, runs=3).squeeze()
    exact = (runs.Q + 1) / 2 - runs.R * math.sqrt(2 / math.pi)
    np.testing.assert_allclose(runs.E_g, exact, rtol=1e-2)


@METHODS
def test_a_function_that_fails_in_a_run_is_named(method):
    """Only training leads the output past 12."""
    loss = {"formula": "sqrt(12 - output) - output*label"}
    model = ld.Committee(**LINEAR | {"Q0": 1e-4, "T": 0.01, "v": 10}, loss=loss, eta=3)
    with pytest.raises(ld.SolverError, match=r"^loss: the formula .* NaN.* at output = 1\d"):
        ld.simulate(model, 50, N=100, method=method)


def test_matching_turns_even_units_towards_their_teachers():
    model = ld.Committee(K=1, M=1, activation="square", eta=0.05, start="random", eta_bias=0.05)
    options = {"t": 60, "N": 50, "runs": 8}
    plain, ordered = (ld.simulate(model, **options, match=each) for each in (False, True))
    assert plain.R.min() < -0.9
    sign = np.sign(plain.R.isel(teacher=0))
    xr.testing.assert_equal(ordered, plain.assign(R=plain.R * sign, bias=plain.bias * sign))


def test_bands_too_small_for_the_chain_keep_the_exact_start():
    T, R0 = [[1, 0.4], [0.4, 2]], [[0.3, 0.1], [0, -0.2]]
    model = ld.Committee(T=T, R0=R0, spectrum={"values": [0.5] * 6}, eta=0.1)
    runs = ld.simulate(model, 0, N=12).squeeze()
    assert runs.attrs["method"] == "literal"
    np.testing.assert_allclose(runs.R, R0, atol=1e-14)
    halved = ld.Committee(T=np.divide(T, 2), R0=np.divide(R0, 2), Q0=0.25)
    assert runs.E_g.item() == pytest.approx(ld.solve(halved, 0).E_g.item())


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ({"K": 1, "M": 3, "drift": 0.1}, {"N": 5}, "N: must be at least 2 M = 6"),
        ({"drift": 0.1}, {"N": 5, "method": "chain"}, r"with drift it needs N >= K \+ 2 M = 6"),
        ({"drift": 5, "batch": 2}, {}, "N: must exceed drift times the batch"),
        ({"batch": 5, "phases": [{"from": 0.5, "gamma": 2}]}, {}, "N: must exceed gamma times"),
        ({"batch": 5, "gamma": lambda t: 3.0}, {}, "gamma.* past zero"),
        ({"tasks": {"count": 5}}, {}, r"N: must be at least K \+ count x M = 12"),
        ({"batch": {"fraction": 0.04}}, {}, "N: batch.fraction N = 0.4 leaves no example"),
        ({"spectrum": {"values": [1, 2], "fractions": [99, 1]}}, {}, "leaves band 2 .* empty"),
        ({"spectrum": {"values": [1] * 10, "teacher": [1] + [0] * 9}}, {}, "fewer than M = 2"),
        ({"spectrum": {"values": [1] * 5}}, {"method": "chain"}, "in each band, and one has 2"),
        ({"phases": [{"from": 1, "spectrum.values": [1, 2]}]}, {}, "keep the number of bands"),
        (
            {"eta_bias": 1, "phases": [{"from": 0.5, "eta": "local", "eta_bias": 0}]},
            {},
            "phases: eta: local does not cover the biases",
        ),
        ({"loss": "correlation"}, {"level": 0.1}, "level: needs a positive E_g"),
        ({"activation": {"formula": "log(x)"}}, {}, "activation: the formula .* NaN"),
    ],
)
def test_what_cannot_be_simulated_is_refused_by_name(values, options, message):
    with pytest.raises(ValueError, match=message):
        ld.simulate(ld.Committee(**PAIR | values), 1, **{"N": 10} | options)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"batch": 8}, "t = 1 is measured at t = 0.8, the nearest batch of 8"),
        ({"batch": {"fraction": 0.07}}, "batch.fraction = 0.07 is simulated as 0.05"),
        ({"spectrum": {"values": [1, 1], "fractions": [7, 93]}}, "band 1 .* with 1 of .* of 1.4"),
        ({"spectrum": {"values": [3, 1]}}, "largest eigenvalue is 3, more than a tenth of N = 20"),
        ({"spectrum": {"values": [1, 0]}}, "about 10 directions .* on binary inputs"),
    ],
)
def test_what_a_small_N_distorts_is_a_warning(values, message):
    with pytest.warns(UserWarning, match=message):
        ld.simulate(
            ld.Committee(**PAIR | values), 1, N=20, inputs="binary" if "binary" in message else None
        )
