"""What the mean-field method promises about its options, its limits and its failures."""

import math
import tracemalloc

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import without_errors
from learndyn.figures.spec.project import Project
from learndyn.models.limits import Limits
from learndyn.pipeline.planning.plan import plan
from learndyn.runs.registry import lookup
from learndyn.theory.mean_field import budget
from learndyn.theory.mean_field.clock import Clock

MODEL = ld.Perceptron(rule="perceptron", alpha=2, gamma=0.1, teacher={"flip": 0.1})
ROUGH = {"tolerance": 0.05}


def changed(**values):
    return ld.Perceptron(**MODEL.describe() | values)


def test_asking_for_densities_does_not_change_the_samples():
    plain, with_density = (ld.solve(MODEL, [0, 1], x, **ROUGH) for x in (None, [0, 1]))
    assert with_density.density_error.dims == with_density.density.dims == ("t", "x")
    assert plain.E_tr.equals(with_density.E_tr)


def test_a_smaller_tolerance_is_met_with_more_effort():
    rough, fine = (ld.solve(MODEL, [0.5, 1], tolerance=tolerance) for tolerance in (0.05, 0.003))
    assert fine.attrs["copies"] > rough.attrs["copies"]
    assert fine.attrs["steps"] > rough.attrs["steps"]
    assert fine.E_tr_error.max() < 0.003 < rough.E_tr_error.max()


def growing(h, Q, rho):
    return 2 * h


def test_the_step_is_halved_where_the_first_attempt_falls_short():
    model = changed(rule=growing, alpha=1e5, gamma=0)
    first = budget.Budget.of(Clock.of(model, (1,)), 0.02).first
    result, exact = (
        ld.solve(model, 1, tolerance=0.02),
        ld.solve(changed(**model.describe() | {"alpha": "inf"}), 1),
    )
    assert result.attrs["steps"] > first.steps
    assert abs(result.Q - exact.Q) < result.Q_error < 0.1 * result.Q


@pytest.mark.slow
def test_a_tolerance_that_was_not_reached_gives_a_warning(monkeypatch):
    monkeypatch.setattr(budget, "DOUBLINGS", 1)
    with pytest.warns(UserWarning, match="did not reach the tolerance 0.02: the error of ln Q"):
        result = ld.solve(ld.Perceptron(rule="optimal", alpha=0.5, R0=0.3), 6, tolerance=0.02)
    assert result.Q_error > 0.1 * result.Q


def test_an_untrained_student_is_exact():
    for values, t in ({"R0": 0.5}, [0]), ({"R0": 0.5, "eta": 0}, [0, 3]), ({"Q0": 0}, [0]):
        result = ld.solve(changed(**values), t, [0, 1])
        exact = without_errors(ld.solve(changed(rule="hebb", **values), t, [0, 1]))
        xr.testing.assert_allclose(result[list(exact)], exact, rtol=1e-12)
        assert not (result.E_tr_error > 0).any()


def test_a_student_without_mistakes_stays_on_the_teacher():
    result = ld.solve(changed(R0=1, teacher={}), [1, 2], **ROUGH)
    np.testing.assert_allclose([result.E_g, result.E_tr], 0, atol=1e-12)
    np.testing.assert_allclose(result.Q, np.exp(-0.2 * result.t), 1e-4)


def test_the_memory_stays_within_its_estimate(monkeypatch):
    monkeypatch.setattr(budget, "DOUBLINGS", 0)
    model, options = changed(alpha=0.2), {"t": [1, 3], "x": [0, 1], **ROUGH}
    ld.solve(model, 0.1, **ROUGH)
    tracemalloc.start()
    ld.solve(model, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < peak / lookup.theory(model, options, Limits()).cost.memory < 1


def test_explicit_and_omitted_defaults_give_the_same_request():
    def described(**options):
        return lookup.theory(MODEL, {"t": 1, **options}, Limits()).describe()

    assert described() == described(tolerance=0.01, seed=0)
    assert described(seed=1) != described() != described(tolerance=0.02)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ({}, {"t": 5000}, "limit on memory_gb"),
        ({}, {"t": 1e300}, "limit on memory_gb"),
        ({}, {"tolerance": 1e-5}, "limit on memory_gb"),
        ({}, {"limits": {"memory_gb": 0.01}}, "limit on memory_gb"),
        ({"alpha": 1e-12}, {}, "limit on"),
        ({}, {"tolerance": 0}, "tolerance: should be greater"),
        ({}, {"seed": -1}, "seed: should be greater"),
        ({}, {"x": 0, "y": 0}, "y: .*no conditional_density"),
        ({"rule": "hebb"}, {"tolerance": 0.02}, "tolerance: .*'hebbian' solves this model"),
        ({"alpha": "inf"}, {"seed": 1}, "seed: .*'ode' solves this model"),
        ({"alpha": "inf"}, {"method": "mean-field"}, "needs a finite alpha"),
        ({"order": "shuffle", "alpha": 1e-6}, {}, "limit on memory_gb"),
        ({"batch": "full", "alpha": 1e-4}, {}, "limit on memory_gb"),
        (
            {"rule": {"name": "optimal", "adaptation_rate": 1}, "R0": 0.5},
            {},
            "only be simulated.*'mean-field'.*not cover rule.adaptation_rate",
        ),
    ],
)
def test_unsupported_requests_are_refused(values, options, message):
    with pytest.raises(ld.InputError, match=message):
        ld.solve(changed(**values), **{"t": 1} | options)


def test_a_figure_file_sets_the_tolerance_and_seed(empty):
    text = "model: {rule: adatron, alpha: 1}\ntime: [1]\ntheory: {tolerance: 2e-3, seed: 4}\n"
    empty.figure("main", text + "panels: [{plot: curves}]")
    (request,) = (run.request for run in plan(Project(), "main").runs.values())
    assert (request.options.tolerance, request.options.seed) == (0.002, 4)
    empty.figure("main", text + "panels: [{plot: curves, model: {rule: hebb}}]")
    with pytest.raises(ld.InputError, match=r"theory\.seed: is an option of the method"):
        plan(Project(), "main")


def test_the_theory_of_a_committee_refuses_a_seed():
    with pytest.raises(ld.InputError, match="seed: means nothing without from_run"):
        ld.solve(ld.Committee(K=1, M=1), 1, seed=3)


def test_a_very_early_time_is_resolved():
    model, t = changed(rule="hebb", R0=1), [1e-12, 1e-6]
    result = ld.solve(model, t, [0, 1], method="mean-field", **ROUGH)
    np.testing.assert_allclose(result.E_g, np.sqrt(t) / np.pi, 1e-3)
    gaussian = np.exp(-(result.x**2) / 2) / np.sqrt(2 * np.pi)
    assert (abs(result.density - gaussian) < result.density_error).all()


def root(h, Q, rho):
    return math.sqrt(h)


def proportional(h, Q, rho):
    return 1e6 * h


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rule": root}, r"root\(\) gave NaN .* at h = -"),
        ({"rule": proportional, "Q0": 0}, "never leaves J = 0"),
        ({"rule": proportional}, "range of floating point"),
    ],
)
def test_a_rule_that_fails_raises(values, message):
    with pytest.raises(ld.SolverError, match=message):
        ld.solve(changed(**values), 2, **ROUGH)
