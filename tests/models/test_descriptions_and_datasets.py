"""Changing the keys of a model, the numbers of units in a dataset, and a scan that fails."""

import dataclasses

import numpy as np
import pytest

import learndyn as ld
from learndyn.exceptions import SolverError
from learndyn.models.limits import Limits
from learndyn.runs.execute import execute
from learndyn.runs.registry import lookup


def test_replace_takes_dotted_keys():
    model = ld.Perceptron(teacher={"sigma": 0.5}, phases=[{"from": 2, "eta": 3}])
    changed = model.replace(gamma=0.1, **{"teacher.flip": 0.2, "phases.1.eta": 4})
    assert changed == ld.Perceptron(
        gamma=0.1, teacher={"sigma": 0.5, "flip": 0.2}, phases=[{"from": 2, "eta": 4}]
    )
    assert model.gamma == 0
    with_function = ld.Committee(K=1, M=1, activation=lambda x: x**3)
    assert with_function.replace(eta=2).activation == with_function.activation


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"etta": 1}, "unknown key 'etta'; did you mean 'eta'"),
        ({"eta": -1}, "eta: should be greater"),
        ({"K": 3}, "R0: should have the size"),
        ({"tasks.cuont": 2}, "tasks.cuont: unknown key"),
        ({"phases.2.eta": 2}, "phases.2.eta: names no phase"),
    ],
)
def test_a_changed_model_is_checked(keys, words):
    model = ld.Committee(R0=[[0.1, 0], [0, 0.4]])
    with pytest.raises(ValueError, match=words):
        model.replace(**keys)
    with pytest.raises(ValueError, match=words):
        model.model_copy(update=keys)


def test_units_and_tasks_count_from_one():
    model = ld.Committee(R0=[[0.1, 0], [0, 0.4]], Q0=[[0.5, 0], [0, 0.7]], tasks={"count": 2})
    for result in ld.solve(model, [0]), ld.simulate(model, [0], N=20):
        assert result.R.sel(student=1, teacher=1).item() == pytest.approx(0.1)
        assert result.Q.sel(student=2, other=2).item() == pytest.approx(0.7)
        assert result.task.values.tolist() == [1, 2]
    assert ld.plateau(ld.Committee(K=2, M=2)).student.values.tolist() == [1, 2]


def scan(key, values):
    model, limits = ld.Committee(K=1, M=1, activation="linear"), Limits()
    points = [lookup.theory(model.replace(**{key: v}), {"t": 20}, limits) for v in values]
    return execute(lookup.joined(points, ((f"model.{key}", values),), limits, False))


def test_a_scan_numbers_the_units_of_its_largest_point():
    R = scan("M", (1, 3)).R
    assert R.teacher.values.tolist() == [1, 2, 3]
    assert np.isnan(R.sel(teacher=3).values.ravel()).tolist() == [True, False]


def test_the_error_of_a_scan_carries_the_model_that_failed():
    request = lookup.analysis(ld.Committee(K=2, M=2), "plateau", {}, Limits())
    with pytest.raises(SolverError, match="found no plateau") as caught:
        execute(dataclasses.replace(request, over=(("model.eta", (0.5, 7)),)))
    assert caught.value.model["eta"] == 7
