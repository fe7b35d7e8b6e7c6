"""The checks that every method in the registry must pass."""

import contextlib
import warnings

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, without_errors
from learndyn.models.limits import Limits
from learndyn.models.teacher import Teacher
from learndyn.runs.execute import execute
from learndyn.runs.registry import lookup
from method_cases import CHANGES, METHODS, NOT_TRIED, ONLY, SIMULATED, WITHOUT_EFFECT

ALLOWED = CHANCE + 1
"""In standard errors. The tests compare some 5,000 values, with errors from 32 runs."""


def entry_of(method):
    network, kind, name = method
    return lookup.methods(network, kind)[name]


def request_for(method, changes=None, model_class=None, **options):
    (network, kind, name), (values, defaults) = method, METHODS[method]
    model = (model_class or lookup.network(network).model)(**values | (changes or {}))
    if kind == "analysis":
        return lookup.analysis(model, name, defaults | options, Limits())
    return getattr(lookup, kind)(model, defaults | {"method": name} | options, Limits())


def over(cases):
    return pytest.mark.parametrize("method", cases, ids="-".join)


def test_there_is_a_case_for_every_method_and_every_key():
    kinds = "theory", "simulation", "analysis"
    offered = {
        (n, k, name) for n in lookup.NETWORKS for k in kinds for name in lookup.methods(n, k)
    }
    assert METHODS.keys() == offered
    for method in METHODS:
        keys = CHANGES[method[0]].keys()
        sections = {key.rsplit(".", depth)[0] for key in keys for depth in (1, 2)}
        assert entry_of(method).covers <= keys | sections


class FutureTeacher(Teacher):
    lapses: float = 0


class FuturePerceptron(ld.Perceptron):
    momentum: float = 0
    teacher: FutureTeacher = FutureTeacher()


class FutureCommittee(ld.Committee):
    momentum: float = 0


class FutureLearner(ld.Learner):
    momentum: float = 0


FUTURE = {each.network: each for each in (FuturePerceptron, FutureCommittee, FutureLearner)}


@over(METHODS)
def test_a_new_key_is_refused_by_name_unless_it_is_at_its_default(method):
    future = FUTURE[method[0]]
    assert request_for(method, {"momentum": 0}, future).method == method[2]
    with pytest.raises(ValueError, match=f"'{method[2]}' does not apply: .* cover momentum$"):
        request_for(method, {"momentum": 0.9}, future)
    if method[0] == "perceptron":
        with pytest.raises(ValueError, match=r"it does not cover teacher\.lapses$"):
            request_for(method, {"teacher": {"lapses": 0.1}}, future)


def test_auto_picks_no_method_for_a_new_key():
    with pytest.raises(ValueError, match=r"no simulator covers this model .* cover momentum"):
        ld.simulate(FuturePerceptron(momentum=0.9), 1, N=10)
    with pytest.raises(ValueError, match=r"no theory covers this model.* cover momentum"):
        ld.solve(FutureCommittee(K=1, M=1, momentum=0.9), 1)


def test_a_schedule_counts_only_if_it_changes():
    assert ld.residual_error(ld.Perceptron(rule="adatron", eta={"initial": 1, "power": 0})).E_g == 0
    clusters = {"separation": 1, "alignment": 0}
    with pytest.raises(ValueError, match=r"does not cover a schedule of eta or clusters$"):
        ld.residual_error(ld.Perceptron(eta={"initial": 1}, clusters=clusters))


@over(METHODS)
def test_each_key_that_it_does_not_list_is_refused(method):
    for key in CHANGES[method[0]].keys() - entry_of(method).covers:
        needed, change = CHANGES[method[0]][key]
        try:
            lookup.network(method[0]).model(**METHODS[method][0] | needed | change)
        except ValueError:
            continue  # no model has this key together with those of the case
        with pytest.raises(ValueError, match=r"does not cover|give inputs: gaussian"):
            request_for(method, needed | change)


@over(METHODS)
@pytest.mark.slow
def test_the_same_request_gives_the_same_numbers(method):
    xr.testing.assert_identical(execute(request_for(method)), execute(request_for(method)))


@over([method for method in METHODS if method[1] == "simulation"])
@pytest.mark.slow
def test_a_run_depends_on_its_seed_and_number_but_not_on_threads_or_other_times(method):
    covers, changes = entry_of(method).covers, CHANGES[method[0]]
    keys = {"eta(t)", "teacher.omega", "label_noise", "batch", "start", "rule.adaptation_rate"}
    keys -= {"batch"} if method[2] == "subspace" else set()
    some = {k: v for key in keys & covers for part in changes[key] for k, v in part.items()}
    for key in {"alpha", "drift"} & covers:
        values = some | changes[key][1]
        few = execute(request_for(method, values, t=[2], runs=2), threads=1)
        many = execute(request_for(method, values, t=[0.3, 1, 2], runs=4), threads=3)
        rounding = 1e-13 * (method[2] in ("packed", "coefficients"))  # they sum J to measure it
        if method[0] == "learner":  # its quadrature is chosen for all the times together
            few, many = (
                without_errors(each).drop_vars(["E_g", "E_p", "E_tr"]) for each in (few, many)
            )
        xr.testing.assert_allclose(few, many.sel(t=[2], run=[0, 1]), rtol=rounding, atol=0)
        other_seed = execute(request_for(method, values, t=[2], runs=2, seed=1))
        assert len({*many.R.values.ravel(), *other_seed.R.values.ravel()}) == 14


def result_of(request):
    with warnings.catch_warnings(action="ignore"):
        return execute(request)


LITERAL_RUNS = {}
"""By model. Several methods are compared with the same runs."""


def literal_runs(model):
    if repr(model) not in LITERAL_RUNS:
        request = lookup.simulation(model, SIMULATED | {"method": "literal", "seed": 1}, Limits())
        LITERAL_RUNS[repr(model)] = without_errors(result_of(request))
    return LITERAL_RUNS[repr(model)]


def differ(first, second):
    first, second = without_errors(first), without_errors(second)
    if first.keys() != second.keys() or first.sizes != second.sizes:
        return True
    numbers = (name for name in first if first[name].dtype.kind == "f")
    return not all(np.allclose(first[k], second[k], 1e-4, 1e-6, equal_nan=True) for k in numbers)


def assert_agrees_with_literal(result, model, key):
    """Allow for the standard errors, a solver's stated error, and a term of order 1/N."""
    literal = literal_runs(model)
    for name, runs in literal.items():
        if "run" in runs.dims:
            values, variance = result[name], runs.var("run", ddof=1)
            if "run" in values.dims:
                values, variance = values.mean("run"), variance + values.var("run", ddof=1)
            allowed = ALLOWED * np.sqrt(variance / SIMULATED["runs"])
            allowed = allowed + result.get(f"{name}_error", 0) + (1 + abs(values)) / SIMULATED["N"]
            assert (abs(runs.mean("run") - values) <= allowed).all(), f"{name} with {key}"


def accepted_changes(method):
    """Yield each key that the method accepts, with a request before and after its change."""
    for key, (needed, change) in CHANGES[method[0]].items():
        if key in entry_of(method).covers - listed(NOT_TRIED, method):
            with contextlib.suppress(ValueError):  # it covers the key, but refuses this value
                yield key, request_for(method, needed), request_for(method, needed | change)


def listed(table, method):
    return set(table.get((method[0], method[2]), "").split())


@over(METHODS)
@pytest.mark.slow
def test_each_key_changes_the_result_as_it_does_in_the_literal_simulator(method):
    changed, unchanged, unchanged_case = set(), set(), request_for(method)
    usual = result_of(unchanged_case)
    for key, before, after in accepted_changes(method):
        first = usual if before == unchanged_case else result_of(before)
        second = result_of(after)
        (changed if differ(first, second) else unchanged).add(key)
        if method[1] != "analysis":
            assert_agrees_with_literal(second, after.model, key)
    assert changed
    if only := listed(ONLY, method):
        assert changed == only
    else:
        assert unchanged == listed(WITHOUT_EFFECT, method)
