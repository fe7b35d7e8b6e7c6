"""A committee that learns from a restricted set."""

import numpy as np
import pytest
import xarray as xr
from scipy import special

import learndyn as ld
from agreement import CHANCE, distance, two_sample_distance

UNITS = {
    "erf": (lambda x: special.erf(x / 2**0.5), lambda x: (2 / np.pi) ** 0.5 * np.exp(-x * x / 2)),
    "linear": (lambda x: x, np.ones_like),
    "relu": (lambda x: np.maximum(x, 0), lambda x: 1.0 * (x > 0)),
}


def plain_loop(activation, inputs, runs, N=12, examples=18, steps=60):
    """Train all runs side by side, in NumPy alone."""
    (g, slope), random, each = UNITS[activation], np.random.default_rng(0), np.arange(runs)
    axes = np.linalg.qr(random.standard_normal((runs, N, 4))).Q.transpose(0, 2, 1)
    B, J, w = axes[:, :2], 0.5**0.5 * axes[:, 2:], np.ones((runs, 2, 1))
    xi = random.standard_normal((runs, N, examples))
    xi = np.sign(xi) if inputs == "binary" else xi
    labels = g(B @ xi).sum(axis=1) + 0.5 * random.standard_normal((runs, examples))
    for chosen in random.integers(examples, size=(steps, runs)):
        example = xi[each, :, chosen]
        x = J @ example[..., None]
        delta = ((w * g(x)).sum(axis=(1, 2)) - labels[each, chosen])[:, None, None]
        J = (1 - 0.05 / N) * J - 0.3 / N * w * slope(x) * delta * example[:, None]
        w = w - 0.1 / N * g(x) * delta
    return {
        "E_tr": (((w * g(J @ xi)).sum(axis=1) - labels) ** 2).mean(axis=1) / 2,
        "Q": J @ J.transpose(0, 2, 1),
        "R": J @ B.transpose(0, 2, 1),
        "w": w[..., 0],
    }


@pytest.mark.parametrize(
    ("activation", "inputs"), [("erf", None), ("linear", "gaussian"), ("relu", None)]
)
@pytest.mark.slow
def test_it_is_the_plain_loop_and_another_alpha_is_not(activation, inputs):
    def gap(alpha):
        model = ld.Committee(
            K=2, M=2, activation=activation, alpha=alpha, eta=0.3, eta_w=0.1, gamma=0.05,
            label_noise=0.5,
        )  # fmt: skip
        runs = ld.simulate(model, 5, N=12, runs=800, inputs=inputs, threads=1).isel(t=0)
        assert runs.attrs["inputs"] == (inputs or "binary")
        return max(two_sample_distance(runs[k], runs[k].copy(data=v)) for k, v in plain.items())

    plain = plain_loop(activation, inputs or "binary", 800)
    assert gap(1.5) < 4
    assert gap(3) > 5


@pytest.mark.slow
def test_any_network_learns_as_the_plain_loop_does_and_not_with_the_mean_of_a_batch():
    """Spherical descent of tanh units with thresholds, on the logistic loss, in batches of 3."""
    random, each, N = np.random.default_rng(0), np.arange(500)[:, None], 12
    axes = np.linalg.qr(random.standard_normal((500, N, 3))).Q.transpose(0, 2, 1)
    B, J, b = axes[:, :1], axes[:, 1:], np.full((500, 2, 1), 0.3)
    xi = np.sign(random.standard_normal((500, N, 18)))
    labels = np.sin(2 * B @ xi)[:, 0] + 0.5 + 0.5 * random.standard_normal((500, 18))
    for chosen in random.integers(18, size=(8, 500, 3)):
        examples, label = xi[each, :, chosen], labels[each, chosen][:, None]
        g = np.tanh(J @ examples.transpose(0, 2, 1) + b)
        delta = -label * special.expit(-label * g.sum(axis=1, keepdims=True)) * (1 - g * g)
        J, b = J - 2 / N * delta @ examples, b - 1 / N * delta.sum(axis=2, keepdims=True)
        J /= np.linalg.norm(J, axis=2, keepdims=True)
    plain = {"R": J @ B.transpose(0, 2, 1), "bias": b[..., 0]}
    plain["E_tr"] = np.logaddexp(0, -labels * np.tanh(J @ xi + b).sum(axis=1)).mean(axis=1)
    dims = "run", "student", "teacher"
    plain = {name: xr.DataArray(each, dims=dims[: each.ndim]) for name, each in plain.items()}

    def gap(eta):
        model = ld.Committee(
            K=2, M=1, Q0=1, activation="tanh", target={"formula": "sin(2*y1) + 0.5"}, alpha=1.5,
            loss="logistic", bias0=0.3, eta=eta, eta_bias=1, normalise=True, batch=3,
            label_noise=0.5,
        )  # fmt: skip
        runs = ld.simulate(model, 2, N=N, runs=100, threads=1).isel(t=0)
        return max(two_sample_distance(runs[name], plain[name]) for name in plain)

    assert gap(2) < CHANCE
    assert gap(2 / 3) > CHANCE


@pytest.mark.parametrize("inputs", ["binary", "gaussian"])
def test_a_linear_unit_ends_at_the_least_squares_solution(inputs):
    falling = {"initial": 0.5, "timescale": 20, "power": 1.5}
    model = ld.Committee(K=1, M=1, activation="linear", alpha=4, label_noise=0.5, eta=falling)
    runs = ld.simulate(model, 600, N=70, runs=24, inputs=inputs)
    assert distance(runs.E_g, 0.125 / (4 - 1), 0.1 / 70) < CHANCE
    assert distance(runs.E_tr, 0.125 * (1 - 1 / 4), 0.1 / 70) < CHANCE
    np.testing.assert_allclose(runs.E_p - runs.E_g, 0.125)


@pytest.mark.parametrize("values", [{"natural": True, "eta": 0.1}, {"eta": "local"}])
def test_a_large_set_acts_like_fresh_examples(values):
    fresh = {"K": 2, "M": 2, "perturbation": 0.4, "label_noise": 0.2} | values
    runs = ld.simulate(ld.Committee(**fresh, alpha=200), [1, 3], N=100, runs=24)
    theory = ld.solve(ld.Committee(**fresh), [1, 3])
    for name in ("E_g", "E_tr", "R"):
        assert distance(runs[name], theory[name], 0.5 / 100) < CHANCE
