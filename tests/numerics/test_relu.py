"""ReLU units, whose overlaps turn singular exactly where the student is heading."""

import itertools

import numpy as np
import pytest
from scipy import integrate

import learndyn as ld
from agreement import CHANCE, distance
from learndyn.models.activations.relu import I4
from learndyn.models.limits import Limits
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.order_parameters import OdeState
from learndyn.runs.execute import execute
from learndyn.runs.registry import lookup
from learndyn.theory.ode.system import OdeSystem

RELU = {"K": 2, "M": 2, "activation": "relu", "eta": 0.5}
EVERYTHING = {
    "activation": "relu",
    "T": [[0.7, 0.2], [0.2, 0.5]],
    "v": [1.2, -0.8],
    "w0": [0.9, -0.4, 0.5],
    "Q0": [[0.6, 0.1, -0.2], [0.1, 0.4, 0], [-0.2, 0, 0.5]],
    "R0": [[0.2, -0.1], [0.05, 0.3], [0, -0.1]],
    "label_noise": 0.3,
    "eta": 0.7,
    "eta_w": 0.3,
    "gamma": 0.1,
    "gamma_w": 0.02,
}


def in_a_plane(angles):
    """I4 of four unit vectors in a plane, as an integral over the input's direction."""

    def integrand(phi):
        h = np.cos(phi - angles)
        return (h > 0).all() * h[2] * h[3] / np.pi

    kinks = np.concatenate([angles + np.pi / 2, angles - np.pi / 2]) % (2 * np.pi)
    edges = np.sort([0, *kinks, 2 * np.pi])
    nodes = np.vectorize(integrand)
    return sum(integrate.fixed_quad(nodes, a, b, n=20)[0] for a, b in itertools.pairwise(edges))


@pytest.mark.parametrize("apart", [1, 1e-2, 1e-4, 1e-6, 1e-8, 0])
@pytest.mark.parametrize("second", [0.7, np.pi / 2, 2.8])
def test_four_fields_in_a_plane_as_the_students_near_their_teachers(apart, second):
    angles = np.array([0, second, 0.3 * apart, second - 0.5 * apart])
    C = np.cos(angles[:, None] - angles)
    for fields in (0, 1, 2, 3), (0, 1, 2, 2), (0, 1, 0, 2), (0, 0, 2, 3), (0, 1, 1, 0):
        assert I4(C, *fields) == pytest.approx(in_a_plane(angles[list(fields)]), abs=1e-13)


@pytest.mark.parametrize("angles", [[0, 0, 0, 0], [0, 0, 1, 2], [0, np.pi, 1, 1], [0, 1, np.pi, 1]])
def test_parallel_and_opposite_fields(angles):
    angles = np.array(angles, float)
    C = np.cos(angles[:, None] - angles)
    assert I4(C, 0, 1, 2, 3) == pytest.approx(in_a_plane(angles), abs=1e-12)


def test_two_independent_pairs_give_a_product():
    C = np.eye(4)
    C[0, 2] = C[2, 0] = 0.6
    C[1, 3] = C[3, 1] = -0.9
    assert I4(C, 0, 1, 2, 3) == pytest.approx(1.6 * 0.1 / (8 * np.pi), abs=1e-14)


def test_right_hand_side_is_the_average_of_one_step():
    model = ld.Committee(**EVERYTHING)
    (Q, R, w, bias), state = Overlaps.initial(model), OdeState.initial(model)
    ode, random, samples = OdeSystem.full(model, state), np.random.default_rng(0), []
    root = np.linalg.cholesky(np.block([[Q, R], [R.T, np.array(model.T)]]))
    for _ in range(50):
        h = root @ random.standard_normal((5, 40_000))
        g, push = np.maximum(h, 0), -0.7 * w[:, None] * (h[:3] > 0)
        delta = w @ g[:3] - model.v @ g[3:] - 0.3 * random.standard_normal(40_000)
        drift, spread = (push * delta) @ h.T / 40_000, (push * delta**2) @ push.T / 40_000
        dQ = drift[:, :3] + drift[:, :3].T + spread - 0.2 * Q
        dw = -0.3 * g[:3] @ delta / 40_000 - 0.02 * w
        samples.append(
            ode.vector(OdeState.of(model, Overlaps(dQ, drift[:, 3:] - 0.1 * R, dw, bias)))
        )
    gap = np.mean(samples, axis=0) - ode(0, ode.start)
    assert np.all(np.abs(gap) < CHANCE * np.std(samples, axis=0) / np.sqrt(50))


@pytest.mark.parametrize("eta", [1, 1.9, 2.1])
def test_near_its_teacher_one_unit_acts_like_a_linear_one_on_half_the_inputs(eta):
    model = ld.Committee(K=1, M=1, activation="relu", eta=eta, Q0=1, R0=1 - 1e-7)
    E_g = ld.solve(model, [0, 5]).E_g.values
    assert np.log(E_g[1] / E_g[0]) / 5 == pytest.approx(eta * eta / 2 - eta, abs=1e-3)


def test_the_theory_reaches_the_solution_at_the_rate_of_its_slowest_mode():
    """There the Hessian of E_g in R has the least eigenvalue 1/4 - 1/(2 pi)."""
    t = np.arange(100, 1001, 20)
    result = ld.solve(ld.Committee(R0=[[0.2, 0.05], [0, 0.1]], **RELU), t)
    resolved = result.E_g.values[result.E_g > 10 * result.E_g_error]
    assert resolved.min() < 1e-9
    assert (result.E_g <= result.E_g_error)[t > 400].all()
    slopes = np.diff(np.log(resolved)) / 20
    np.testing.assert_allclose(slopes[1:], -(1 / 4 - 1 / (2 * np.pi)), rtol=0.02)
    np.testing.assert_allclose([result.R[-1], result.Q[-1]], [np.eye(2)] * 2, atol=1e-10)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (EVERYTHING, {"N": 2000}),
        (EVERYTHING, {"N": 300, "inputs": "binary"}),
        (RELU | {"Q0": 1, "perturbation": 1, "label_noise": 0.3}, {"N": 2000}),
        (RELU | {"M": 1, "perturbation": 0.1}, {"N": 2000}),
        (RELU | {"v": [1, -1], "w0": [1, -1]}, {"N": 2000}),
    ],
)
def test_simulations_agree_with_the_theory(values, options):
    model, t = ld.Committee(**values), [0, 1, 8]
    runs, theory = ld.simulate(model, t, runs=48, **options), ld.solve(model, t)
    for name in ("E_g", "Q", "R", "w"):
        assert distance(runs[name], theory[name], 0.5 / options["N"]) < CHANCE


def test_a_symmetric_start_warns_and_stays_on_the_plateau():
    with pytest.warns(UserWarning, match="never specialise"):
        result = ld.solve(ld.Committee(**RELU), [200, 2000])
    assert result.E_g[0] > 0.09
    assert result.E_g[1].item() == pytest.approx(result.E_g[0].item())


def test_matching_never_negates_a_unit():
    model = ld.Committee(**RELU, start="random", eta_w=0.1)
    plain, ordered = (
        execute(lookup.simulation(model, {"t": 0, "N": 9, "runs": 16, "match": each}, Limits()))
        for each in (False, True)
    )
    assert (plain.R != ordered.R).any()
    np.testing.assert_equal(np.sort(plain.R, axis=2), np.sort(ordered.R, axis=2))
