"""The best schedule of dropout, of a decay, of replay, and of several keys at once."""

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, distance

NOISY = {"K": 2, "M": 1, "Q0": 3, "R0": [[0.3], [-0.1]], "eta_w": 0.5, "label_noise": 0.3}
UNIT = {"K": 1, "M": 1, "activation": "linear", "label_noise": 0.5}
TASKS = UNIT | {"tasks": {"count": 2, "similarity": 0.3}, "R0": 0.6, "eta": 0.4}
BOTH = "E_task[1] + E_task[2]"
CLUSTERS = UNIT | {"eta": 0.2, "mixture": {"means": [[1.5], [0], [-0.5]], "labels": [1, 0, -1]}}
CASES = {
    "dropout": (NOISY, ["dropout"], "E_g"),
    "two rates": (UNIT | {"Q0": 3}, ["eta", "gamma"], "E_g"),
    "replay": (TASKS, ["task"], BOTH),
    "negative": (UNIT | {"gamma": 0.3}, ["eta"], "Q[1,1]/2 - R[1,1]"),
}


def reached(model, best, objective, **changed):
    """The objective at t = 4, by the solver, under the best schedules with some changed."""
    keys = {}
    for key in best.keys() & {"eta", "gamma", "dropout", "task_probability"}:
        values = changed.get(key, best[key].values)
        steps = [{"steps": np.column_stack([best.t, v])} for v in np.atleast_2d(values.T)]
        keys |= {"task": steps} if key == "task_probability" else {key: steps[0]}
    found = ld.solve(model.replace(**keys), 4).isel(t=0)
    if objective == BOTH:
        return found.E_task.sum().item()
    return (found.E_g if objective == "E_g" else found.Q / 2 - found.R).item()


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_it_beats_the_best_constant_and_no_small_change_of_a_piece_improves_it(name):
    values, keys, objective = CASES[name]
    model, quantity = ld.Committee(**values), "E_g" if objective == "E_g" else "objective"
    best = ld.optimal_schedule(model, 4, pieces=3, keys=keys, objective=objective)
    least = reached(model, best, objective)
    assert least == pytest.approx(best[quantity].item(), rel=1e-9)
    assert least < best[f"constant_{quantity}"] - 1e-4
    for key in best.keys() & {"eta", "gamma", "dropout", "task_probability"}:
        for piece in range(3):
            for step in 0.03, -0.03:
                moved = best[key].values.copy()
                moved.reshape(3, -1)[piece, 0] = max(moved.reshape(3, -1)[piece, 0] + step, 0)
                assert reached(model, best, objective, **{key: moved}) > least - 2e-5 * abs(least)


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        (NOISY | {"dropout": {"best_at": 4, "pieces": 3}}, "dropout"),
        (TASKS | {"task": {"best_at": 4, "pieces": 3, "objective": BOTH}}, "task_probability"),
        (
            CLUSTERS
            | {
                "mixture": CLUSTERS["mixture"] | {"weights": {"best_at": 4, "pieces": 2}},
                "test": {"mixture.weights": [1, 1, 1]},
            },
            "cluster_probability",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
@pytest.mark.slow
def test_a_simulation_follows_the_schedule_and_confirms_its_value(keys, name):
    model, t = ld.Committee(**keys), [1, 3, 4]
    theory, runs = ld.solve(model, t), ld.simulate(model, t, 4000, 16, threads=1)
    assert (runs[name] == theory[name]).all()
    assert np.ptp(theory[name].values, axis=0).max() > 0.01
    for each in theory.keys() & {"E_g", "E_task", "R"}:
        assert distance(runs[each], theory[each], 5e-4) < CHANCE, each


def test_the_bounds_hold():
    model = ld.Committee(**TASKS)
    best = ld.optimal_schedule(model, 2, 2, keys="task", objective="E_task[2]", lowest=0.2)
    np.testing.assert_allclose(best.task_probability, [[0.2, 0.8]] * 2)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (UNIT | {"eta": 0, "dropout": {"best_at": 2}}, "^dropout: has no effect on the objective"),
        (TASKS | {"task": {"best_at": 2}}, "^task: best_at does not apply: E_g is the mean under"),
        (UNIT | {"eta": {"best_at": 2}, "gamma": {"best_at": 3}}, "^gamma.best_at: should be 2"),
        (UNIT | {"gamma": {"best_at": 2, "lowest": 11}}, "^gamma.lowest: should be below highest"),
        (UNIT | {"eta": {"best_at": 2, "objective": "E_gg"}}, "objective: .*E_gg"),
        (
            TASKS | {"task": [{"steps": [[0, 1], [1, 0]]}, 0]},
            "^task: all its entries are 0 at the same time",
        ),
    ],
)
def test_refusals(keys, words):
    with pytest.raises(ld.InputError, match=words):
        ld.solve(ld.Committee(**keys), 2)
