"""Every rule against its theory, and every fast method against the literal one."""

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, distance, reference, two_sample_distance
from learndyn.simulators.fast import perceptron_chain

NOISY = {"flip": 0.1, "omega": 0.9, "wedge": 0.3}
CLUSTERS = {"separation": 2, "alignment": 0.5}
ADAPTIVE = {"name": "optimal", "assumed_flip": 0.3, "adaptation_rate": 0.5}
STEPS = {"flip": {"steps": [[0, 0.2], [2.5, 0.05]]}}


def window(h, Q, rho, low=-1.0, high=0.3):
    return 1.0 if low < h < high else 0.0


MODELS = {
    case["id"]: case["model"]
    for case in reference("online-perceptron")["cases"]
    if not case["id"].endswith("-late")
} | {
    "own rule": {"rule": window, "gamma": 0.1},
    "noisy clusters": {"rule": "perceptron", "R0": 0.3, "clusters": CLUSTERS, "teacher": NOISY},
    "optimal on clusters": {"rule": ADAPTIVE, "R0": 0.4, "clusters": CLUSTERS, "teacher": STEPS},
    "optimal on a wedge": {"rule": "optimal", "R0": 0.4, "teacher": NOISY},
    "tracked steps": {"rule": "optimal", "Q0": 0, "teacher": STEPS},
    "schedules": {"rule": "cutoff", "eta": {"initial": 2}, "gamma": {"initial": 0.2, "power": 0.3}},
}


def assert_agrees(model, t, N, **options):
    """Allow four standard errors, beyond a term of order 1/N."""
    runs, theory = ld.simulate(model, t, N, runs=48, **options), ld.solve(model, t)
    for name in theory.keys() & {"E_g", "E_p", "R", "Q", "D", "Lambda"}:
        allowance = (1 if name.startswith("E") else 5) * (1 + abs(theory[name])) / N
        assert distance(runs[name], theory[name], allowance) < CHANCE, name
    return runs


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_the_chain_agrees_with_theory(name):
    t = [1, 2] if "region-II" in name else [1, 5, 20]  # there Q soon grows without bound
    assert assert_agrees(ld.Perceptron(**MODELS[name]), t, 4000).attrs["method"] == "chain"


def test_a_rate_that_is_5_percent_off_would_show():
    runs = ld.simulate(ld.Perceptron(rule="adatron", eta=1.05), [1, 5, 20], 4000, runs=48)
    assert (
        distance(runs.E_g, ld.solve(ld.Perceptron(rule="adatron"), runs.t).E_g, 2 / 4000) > CHANCE
    )


SOME = [
    "hebb-both",
    "perceptron",
    "adatron-all-three-noises",
    "optimal-both",
    "cutoff-output",
    "normalised-annealed",
    "estimated-flip",
    "tracked steps",
    "schedules",
    "own rule",
]


@pytest.mark.parametrize("name", SOME)
@pytest.mark.slow
def test_binary_inputs_agree_with_theory(name):
    runs = assert_agrees(ld.Perceptron(**MODELS[name]), [1, 5], 1000, inputs="binary")
    assert runs.attrs["method"] == "packed"


@pytest.mark.parametrize("alpha", [1.5, "inf"])
@pytest.mark.parametrize("name", SOME)
@pytest.mark.filterwarnings("ignore:from Q0 = 0")
@pytest.mark.slow
def test_packed_patterns_equal_the_literal_update(name, alpha):
    values = MODELS[name] | (
        {"teacher": NOISY} if name == "tracked steps" and alpha != "inf" else {}
    )
    model = ld.Perceptron(alpha=alpha, **values)
    for N in 33, 201:  # odd, so that no field of a student made of whole patterns is exactly 0
        options = {"t": np.arange(1, 11), "N": N, "runs": 2, "inputs": "binary", "x": [-0.77, 0.1]}
        if model.Q0 == 0 and name in ("perceptron", "hebb-both"):
            model = ld.Perceptron(alpha=alpha, **values | {"Q0": 0.1})
        fast, plain = (ld.simulate(model, method=m, **options) for m in ("packed", "literal"))
        xr.testing.assert_allclose(fast, plain, rtol=1e-6, atol=1e-9)


def moments(runs):
    values = runs[sorted(runs.keys() & {"R", "Q", "D", "E_g", "Lambda"})].to_array()
    return xr.concat([values, values**2], "power")


def small(model, method, **options):
    return moments(ld.simulate(model, [0.5, 3], 8, 2000, method=method, threads=1, **options))


SMALL = {
    "perceptron": {"rule": "perceptron", "gamma": 0.3, "R0": 0.2, "teacher": NOISY},
    "clusters": {"rule": "adatron", "R0": 0.5, "clusters": CLUSTERS, "normalise": True, "eta": 0.5},
    "adaptive": {"rule": ADAPTIVE | {"overlap": "sqrtQ"}, "Q0": 0, "teacher": STEPS},
    "drift": {"rule": "perceptron", "R0": 0.8, "drift": 0.5},
}


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.slow
def test_the_fast_and_the_general_chain_have_the_distribution_of_literal(name, monkeypatch):
    model = ld.Perceptron(**SMALL[name])
    literal = small(model, "literal", seed=1)
    assert two_sample_distance(small(model, "chain"), literal) < CHANCE
    monkeypatch.setattr(perceptron_chain, "KEYS", ())
    monkeypatch.delattr(perceptron_chain, "_train")
    assert two_sample_distance(small(model, "chain"), literal) < CHANCE


def test_a_wrong_degree_of_freedom_would_show(monkeypatch):
    model, right = ld.Perceptron(**SMALL["perceptron"]), perceptron_chain._train_through

    def wrong(parts, run, *rest):
        return right(parts, run._replace(freedom=run.freedom + 2), *rest)

    monkeypatch.setattr(perceptron_chain, "_train_through", wrong)
    assert two_sample_distance(small(model, "chain"), small(model, "literal", seed=1)) > CHANCE


@pytest.mark.parametrize("who", ["teacher", "student"])
@pytest.mark.slow
def test_input_noise_equals_weight_noise(who):
    values = {"rule": "adatron", "R0": 0.3, "teacher": {"omega": 0.8}}
    runs = small(ld.Perceptron(**values), f"noisy-{who}-input", seed=1)
    assert two_sample_distance(runs, small(ld.Perceptron(**values), "chain")) < CHANCE
    control = ld.Perceptron(**values | {"teacher": {"omega": 0.9}})
    assert two_sample_distance(runs, small(control, "chain")) > CHANCE


def test_clustered_runs_start_without_overlap_with_the_axis_and_have_its_density():
    model, x = ld.Perceptron(R0=0.3, clusters=CLUSTERS), np.linspace(-8, 8, 161)
    runs = ld.simulate(model, [0, 1], 500, 32, x=x, method="literal")
    np.testing.assert_allclose(runs.D[:, 0], 0, atol=1e-14)
    assert distance(runs.density, ld.solve(model, [0, 1], x).density, 1 / 500) < CHANCE


@pytest.mark.parametrize("case", reference("restricted-any-rule")["cases"], ids=lambda c: c["id"])
def test_restricted_sets_match_the_reference_simulations(case):
    runs = ld.simulate(ld.Perceptron(**case["model"]), case["t"], case["N"], runs=24)
    for name, mean in case["mean"].items():
        error = np.hypot(runs[name].std("run", ddof=1) / 24**0.5, np.array(case["stderr"][name]))
        assert (abs(runs[name].mean("run") - mean) < CHANCE * error + 5e-5).all(), name  # 4 digits
