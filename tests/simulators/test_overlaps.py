"""At any N, the chain of overlaps has the same distribution as the update of all weights."""

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, moments, reference, two_sample_distance, without_errors
from learndyn.simulators.fast import committee_chain
from learndyn.simulators.overlaps import OverlapTrainer

PAIR = {"K": 2, "M": 2, "perturbation": 0.3}
CASES = {case["id"]: case["model"] for case in reference("committee-machine")["cases"]}
UNEVEN = {"T": [[0.7, 0.2], [0.2, 0.9]], "v": [1.2, -0.8], "w0": [0.9, -0.7], "label_noise": 0.2}
UNEVEN |= {"Q0": [[0.8, 0.1], [0.1, 0.7]], "R0": [[0.5, 0.1], [0.05, 0.5]]}
TWO_HEADS = {"count": 2, "similarity": 0.4, "heads": "separate", "v": [[1], [-1.5]]}
MODELS = {
    "all terms": CASES["all-terms-K3-M2"] | {"gamma": {"initial": 0.4, "timescale": 2}, "eta": 1.5},
    "random start": {"K": 2, "M": 2, "eta": 1.5, "start": "random"},
    "natural gradient": UNEVEN | {"natural": True, "eta": 0.1, "gamma": 0.05},
    "local rate": UNEVEN | {"eta": "local", "activation": "linear"},
    "batch": {"K": 3, "M": 1, "batch": 3, "eta": 1.5, "gamma": 0.2, "label_noise": 1},
    "drift": PAIR | {"drift": 1.5, "normalise": True, "Q0": 1.5},
    "drift of equal tasks": {"K": 2, "M": 1, "drift": 2, "start": "random"}
    | {"tasks": {"count": 2, "similarity": 1}},
    "bands and replay": {"K": 2, "M": 1, "tasks": TWO_HEADS, "task": [0.3, 0.7], "eta_w": 0.5}
    | {"spectrum": {"values": [1.5, 0.7], "teacher": [1, 2]}, "label_noise": 1.5, "eta": 0.6}
    | {"phases": [{"from": 0.5, "spectrum.values": [0.5, 1.6]}]},
    "clusters and spikes": {"K": 2, "eta": 3, "spikes": [1, 0], "eta_bias": 0.3}
    | {"mixture": {"means": [[1, 0], [0, -1]], "deviations": [1.2, 0.5], "weights": [2, 1]}},
    "tokens": {"tokens": {"count": 2, "correlation": -0.6}, "eta": 1.5, "spikes": [0.5], "w0": [1]}
    | {
        "loss": {"formula": "(w1*tanh(x[1,1]) - tanh(x[1,2]))^2/2 + Q[1,1]/4 - R[1,1]"},
        "eta_w": 0.5,
    }
    | {"mixture": {"means": [[[1], [0]], [[0], [-1]]], "deviations": [1.3, 0.7]}},
    "overlaps in a batch": {
        "loss": {"formula": "sin(x1)*cos(x2) + Q[1,2]^2"},
        "batch": 2,
        "eta": 2,
    },
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_the_chain_matches_literal_but_not_with_wrong_degrees_of_freedom(name, monkeypatch):
    def simulated(method, seed):
        N = 10 if "spectrum" in MODELS[name] else 6
        return moments(ld.simulate(model, 1, N, 1200, seed, method=method, threads=1))

    def wrong(self, *arguments):
        right(self, *arguments)
        self.chain.freedom[:] += 4

    network = ld.Learner if "loss" in MODELS[name] else ld.Committee
    model, right = network(**MODELS[name]), OverlapTrainer.__init__
    literal = simulated("literal", 1)
    assert two_sample_distance(simulated("chain", 0), literal) < CHANCE
    monkeypatch.setattr(OverlapTrainer, "__init__", wrong)
    assert two_sample_distance(simulated("chain", 0), literal) > CHANCE


@pytest.mark.parametrize("values", [{}, {"K": 3, "activation": "relu", "eta": 0.3}])
def test_the_fast_path_takes_the_steps_of_the_general_kernel(values, monkeypatch):
    later = {"from": 2, "v": [1, -1], "eta": {"points": [[2, 1], [4, 0.2]]}, "label_noise": 0}
    rates = {"eta_w": 0.3, "gamma": 0.1, "gamma_w": 0.1}
    model = ld.Committee(**PAIR | values, **rates, label_noise=0.2, phases=[later])
    options = {"t": [1, 2, 5], "N": 30, "runs": 2}
    with monkeypatch.context() as patch:
        patch.setattr(OverlapTrainer, "advance", None)
        fast = ld.simulate(model, **options)
    monkeypatch.setattr(committee_chain, "KEYS", ())
    monkeypatch.setattr(committee_chain.CommitteeChain, "advance", None)
    general = ld.simulate(model, **options)
    for name in without_errors(fast):
        np.testing.assert_allclose(fast[name], general[name], rtol=0, atol=1e-12)
