"""Independently computed values, which a solver must give before any claim is judged by it."""

from learndyn.claims.claim import Checks, near
from learndyn.models.committee import Committee
from learndyn.models.perceptron import Perceptron
from learndyn.runs.api import solve


def hebbian() -> Checks:
    found = solve(Perceptron(alpha=0.5, gamma=0.5, teacher={"flip": 0.2}), 1, 2.5).squeeze()
    computed = [found[name].item() for name in ("Q", "E_g", "E_tr", "E_p", "density")]
    known = [2.380471773, 0.4214829605, 0.1779621261, 0.4528897763, 0.1022571921]
    yield near("the exact Hebbian solution", known, computed, 1e-8)


def online() -> Checks:
    for model, known in (
        (Perceptron(rule="perceptron", teacher={"flip": 0.1}), [0.24191335, 0.70951697]),
        (Perceptron(rule="adatron", eta=1.5), [0.18569334, 0.53880225]),
        (Perceptron(rule="optimal", Q0=0, teacher={"flip": 0.1}), [0.17162086, 0.73640219]),
        (Perceptron(rule="cutoff", teacher={"flip": 0.1}), [0.27734442, 0.28349199]),
    ):
        found = solve(model, 5)
        yield near(f"the rule {model.rule.name}", known, [found.E_g.item(), found.Q.item()], 1e-6)


def committee() -> Checks:
    start = {"R0": [[0.02, 0.005], [0, 0.01]]}
    found = solve(Committee(eta=1.5, **start), [5, 60]).E_g
    yield near("the committee's equations", [0.045425816, 0.020165983], found, 1e-6)
    found = solve(Committee(eta_w=1, w0=[0.8, 0.6], **start), [5, 50]).E_g
    yield near("those with trained output weights", [0.03579618, 0.016180648], found, 1e-6)
