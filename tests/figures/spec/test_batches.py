"""An integer batch as a fraction of the figure's N, and the limit on the theory's updates."""

import numpy as np
import pytest

import learndyn as ld
from learndyn.audit.extract import figure_file
from learndyn.audit.recompute import validated_request
from learndyn.models.limits import Limits
from learndyn.runs.execute import execute

LINEAR = """\
network: committee
model: {K: 1, M: 1, activation: linear, Q0: 0, eta: 0.5, %s}
time: [2]
simulation: {N: %d}
panels: [{%s}]
"""


def request_of(found, kind):
    return next(run.request for run in found.runs.values() if run.request.kind == kind)


def exact(beta, eta=0.5, t=2):
    return 0.5 * ((1 - eta * beta) ** 2 + eta**2 * beta) ** round(t / beta)


def test_the_theory_takes_an_integer_batch_as_a_fraction_of_N(planned):
    spectrum = {"power": 1.5, "modes": 200, "teacher_power": 0.5}
    text = LINEAR % (f"batch: 40, spectrum: {spectrum}", 200, "plot: curves, time: [0.2]")
    found = planned(text.replace("eta: 0.5", "eta: 0.115"))
    model = ld.Committee(K=1, M=1, activation="linear", Q0=0, eta=0.115, spectrum=spectrum)
    values, _, shares = map(np.array, model.bands)
    errors = values * shares  # one update shrinks each mode's error, and adds noise to all
    noise = 0.115**2 * 0.2 * errors.sum() * np.mean(values**2)
    right = (errors @ (1 - 0.115 * 0.2 * values) ** 2 + noise) / 2
    assert execute(request_of(found, "theory")).E_g.item() == pytest.approx(right, rel=1e-9)
    # The simulation is the one that the whole batch asks for.
    plain = execute(request_of(planned(LINEAR % ("batch: 40", 200, "plot: curves")), "simulation"))
    whole = ld.simulate(model.replace(eta=0.5, spectrum=None, batch=40), [2], N=200)
    np.testing.assert_array_equal(plain.E_g, whole.E_g)


@pytest.mark.parametrize(
    ("vary", "fractions"),
    [
        ("batch: [1, 20, 100]", [1e-9, 0.1, 0.5]),
        ("batch: [100]", [0.5]),
        ("N: [40, 400, 100000]", [1, 0.1, 1e-9]),
    ],
)
def test_each_point_of_a_scan_has_its_own_fraction(planned, vary, fractions):
    found = planned(LINEAR % ("batch: 40", 200, f"plot: scan, vary: {{{vary}}}"))
    theory = request_of(found, "theory")
    for request in theory, validated_request(theory.describe(), Limits()):
        assert execute(request).E_g.values.ravel() == pytest.approx(list(map(exact, fractions)))
    text = figure_file({**found.recipe, "runs": {k: run.recipe for k, run in found.runs.items()}})
    assert planned(text).runs.keys() == found.runs.keys()


def test_only_a_batch_that_is_small_for_the_spectrum_and_the_rates_is_neglected(planned):
    def fraction(keys):
        found = planned(LINEAR % (f"batch: 2, {keys}", 10_000, "plot: curves"))
        return request_of(found, "theory").model.fraction

    assert fraction("drift: 0.1") == 0
    assert fraction("spectrum: {power: 1.5, modes: 200}") == fraction("gamma: 100") == 2e-4


def test_a_batch_without_a_theory_is_refused_but_can_be_simulated(planned, refused):
    drifting = LINEAR % ("batch: 40, drift: 0.1", 200, "plot: curves%s")
    assert "model.batch: a batch of 40 is not small at N = 200" in refused(drifting % "")
    assert request_of(planned(drifting % ", theory: null"), "simulation").model.batch == 40


def test_a_draft_keeps_N_and_shares_the_theory(planned):
    text = LINEAR % ("batch: 400", 2000, "plot: curves")
    assert planned(text, "draft/main").runs.keys() == planned(text).runs.keys()


def test_too_many_updates_are_refused_before_any_is_taken():
    model = ld.Committee(K=2, M=2, perturbation=0.1, batch={"fraction": 1e-7})
    for attempt in (lambda: ld.solve(model, [10]), lambda: ld.plateau_length(model)):
        with pytest.raises(ValueError, match="past the limit on updates"):
            attempt()
