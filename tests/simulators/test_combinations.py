"""Random combinations of keys: the theory and the chain against the literal method."""

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, distance, two_sample_distance, without_errors

N, RUNS, TIMES, SEEDS = 160, 32, [0, 0.75, 1.5], range(12)
ALLOWED = CHANCE + 1
"""The tests compare some 1,000 values, whose standard errors come from few runs."""


def keys_of(seed):
    """Draw a model. Each group of keys is in about half of them."""
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    def maybe(*choices):
        return one_of(*choices) if random.random() < 0.5 else {}

    teacher = maybe({"target": {"formula": "tanh(2*y1) + y1*y1/4"}}, {"teacher_activation": "gelu"})
    loss = maybe({"loss": "logistic"}, {"loss": "correlation"})
    joint = "target" in teacher or loss.get("loss") == "logistic"
    K, M = (one_of(1, 2), 1) if joint else (one_of(1, 2, 3), one_of(1, 2))
    smooth = "erf", "tanh", "softplus", {"hermite": [0.2, 0.8, 0.2]}
    values = {"K": K, "M": M, "activation": one_of(*smooth), **teacher, **loss}
    values |= {"R0": random.uniform(-0.2, 0.3, (K, M)), "w0": random.uniform(0.5, 1, K)}
    values["eta"] = one_of(0.4, {"steps": [[0, 0.5], [0.5, 0.2]]}, {"formula": "0.5/(1 + t)"})
    values |= {} if joint and K > 1 else maybe({"label_noise": 0.4})
    values |= maybe({"gamma": 0.2}, {"normalise": True})
    values |= maybe({"eta_w": "eta", "gamma_w": 0.2})
    values |= maybe({"bias0": random.uniform(-0.5, 0.5, K), "eta_bias": 0.3})
    values |= {} if "target" in values else maybe({"teacher_bias": 0.4, "v": -0.8})
    values |= maybe({"batch": 2}, {"batch": {"fraction": 0.25}})
    tasks = {"count": 2, "similarity": 0.5, "heads": one_of("shared", "separate")}
    values |= maybe({"tasks": tasks, "task": 2}, {"tasks": tasks, "task": [0.3, 0.7]})
    bands = {"spectrum": {"values": [2, 0.5], "fractions": [1, 3], "teacher": [1, 1]}}
    values |= one_of({}, bands, {} if values.get("batch", 2) != 2 else {"drift": 0.3})
    changes = {"tasks": {"task": 1}, "spectrum": {"spectrum.values": [0.5, 1.5]}}
    changes |= {"drift": {"drift": 0.1}, "label_noise": {"label_noise": 0.1}}
    phase = {key: x for name in changes.keys() & values for key, x in changes[name].items()}
    return values | maybe({"phases": [{"from": 1, "eta": 0.6} | phase]})


def structured(seed):
    """Draw a committee or a `Learner` with structured inputs."""
    random = np.random.default_rng([1, seed])

    def maybe(*choices):
        return choices[random.integers(len(choices))] if random.random() < 0.5 else {}

    is_learner, labelled = seed % 3 > 0, seed % 2
    L = 2 if is_learner and random.random() < 0.5 else 1
    means = random.uniform(-1, 1.5, (2, L, 1)) if is_learner else random.uniform(-1, 1.5, (2, 1))
    mixture = {"means": means, "weights": [1, 2], "deviations": [1, 0.6]}
    values = {"K": 2 // L, "M": 1, "R0": random.uniform(-0.2, 0.3, (2 // L, 1)), "w0": [0.8, -0.6]}
    values |= (
        {"mixture": mixture | {"labels": [1, -1]}} if labelled else maybe({"mixture": mixture})
    )
    values |= maybe({"spikes": 0.8}) | maybe({"gamma": 0.2}, {"normalise": True})
    values |= maybe({"batch": 2}, {"batch": {"fraction": 0.25}}) | maybe({"label_noise": 0.3})
    values |= maybe({"spectrum": {"values": [2, 0.5], "fractions": [1, 3], "teacher": [1, 1]}})
    values["eta"] = [0.4, {"steps": [[0, 0.5], [0.5, 0.2]]}][random.integers(2)]
    changes = {"mixture": {"mixture.weights": [3, 1]}, "spectrum": {"spectrum.values": [0.5, 1.5]}}
    changed = {key: x for name in changes.keys() & values for key, x in changes[name].items()}
    values |= maybe(
        {"phases": [{"from": 1, "eta": 0.6} | changed]}, {"test": changed | {"label_noise": 0.1}}
    )
    if not is_learner:
        return ld.Committee, values | {"activation": "tanh", "eta_w": 0.3} | maybe(
            {"eta_bias": 0.3}
        )
    a, b, y = ("x[1,1]", "x[1,2]", "y[1,2]") if L == 2 else ("x1", "x2", "y1")
    values["loss"] = {
        "formula": f"(w1*tanh({a}) + w2*tanh({b}) - label)^2/2 + Q[1,1]^2/8 - R[1,1]/5"
    }
    values |= {"tokens": {"count": 2, "correlation": 0.5}} if L == 2 else {}
    values |= {} if labelled else {"target": {"formula": f"tanh({y})"}}
    rule = [{"formula": f"tanh({a}) - label"}, {"formula": f"{b}/2 + label*R[1,1]"}]
    values |= maybe({"gradient": [rule] if L == 2 else rule}) or {"eta_w": "eta", "gamma_w": 0.2}
    return ld.Learner, values | maybe({"measure": {"size": {"formula": f"abs({a})*Q[1,1]"}}})


DRAWS = [*((ld.Committee, keys_of(seed)) for seed in SEEDS), *map(structured, range(14))]


def test_the_draws_use_every_key_of_fresh_examples():
    unused = {"alpha", "dataset", "T", "Q0", "perturbation", "start", "natural"}
    unused |= {"order", "optimiser", "dropout"}  # these have tests of their own against `literal`
    for network in ld.Committee, ld.Learner:
        used = {key for each, values in DRAWS if each is network for key in values}
        assert network.model_fields.keys() - used == unused & network.model_fields.keys()


@pytest.mark.parametrize("number", range(len(DRAWS)))
@pytest.mark.slow
def test_theory_and_chain_meet_the_literal_method_and_an_earlier_time_does_not(number):
    (network, values), options = DRAWS[number], {"N": N, "runs": RUNS, "threads": 1}
    model = network(**values)
    literal, theory = ld.simulate(model, TIMES, method="literal", **options), ld.solve(model, TIMES)
    chain = ld.simulate(model, TIMES, method="chain", seed=1, **options)
    literal, chain, theory = map(without_errors, (literal, chain, theory))
    assert set(literal) == set(chain) == set(theory)
    for name, runs in literal.items():
        assert runs.dims == ("run", *theory[name].dims)
        assert distance(runs, theory[name], 0.5 / N) < ALLOWED
        assert two_sample_distance(runs[:, 1:], chain[name][:, 1:]) < ALLOWED
    early = ld.simulate(model, [0.25, 0.5], method="chain", **options).R.assign_coords(t=TIMES[1:])
    assert two_sample_distance(early, literal.R[:, 1:]) > ALLOWED
