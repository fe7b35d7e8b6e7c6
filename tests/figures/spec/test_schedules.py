"""Formulas and functions as rates, and within steps, points and phases."""

import pytest

REST = "time: {stop: 4, points: 5}\npanels: [{plot: curves}]\n"
FROM_FILE = "{file: rules/rates.py, function: late}"


def model_of(found):
    (run,) = found.runs.values()
    return run.recipe["request"]["model"]


def test_a_formula_at_a_rate_is_a_function_only_if_it_uses_t(planned):
    text = "parameters: {a: 3}\nmodel: {eta: {formula: a/(Q0 + t)}, gamma: {formula: a/10}}\n"
    model = model_of(planned(text + REST))
    assert model["gamma"] == 0.3
    assert (model["eta"]["formula"], model["eta"]["parameters"]) == (
        "a/(Q0 + t)",
        {"a": 3, "Q0": 1},
    )


def test_formulas_within_steps_points_and_phases(planned):
    linked = """
parameters: {a: 2}
model:
  eta: {steps: [[0, {formula: a/4}], [{formula: a}, {formula: a/t}]]}
  gamma: {points: [[0, 0], [{formula: a + 1}, {formula: a/20}]]}
  phases:
    - {from: {formula: a + 1}, eta: {formula: a}, gamma: {formula: t/a}, rule: {formula: h < a}}
    - {from: 3.5, teacher.tau: {formula: tanh(a*y)}, teacher: {flip: {formula: a/10}}}
"""
    plain = """
model:
  eta: {steps: [[0, 0.5], [2, {formula: a/t, parameters: {a: 2}}]]}
  gamma: {points: [[0, 0], [3, 0.1]]}
  phases:
    - from: 3
      eta: 2
      gamma: {formula: t/a, parameters: {a: 2}}
      rule: {formula: h < a, parameters: {a: 2}}
    - {from: 3.5, teacher.tau: {formula: tanh(a*y), parameters: {a: 2}}, teacher.flip: 0.2}
"""
    assert planned(linked + REST).runs.keys() == planned(plain + REST).runs.keys()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("{eta: {formula: t}, gamma: {formula: eta}}", "uses eta, which is not a single number"),
        ("{eta: {steps: [[{formula: t}, 1]]}}", r"steps\[1\]\[1\]"),
        ("{drift: {formula: t}}", "model.drift.formula: .*unknown name 't'"),
        ("{phases: [{from: 1, eta: {formula: t/b}}]}", r"phases\[1\].eta.formula: .*name 'b'"),
    ],
)
def test_a_formula_with_a_name_that_is_not_allowed_there_is_refused(planned, model, message):
    with pytest.raises(ValueError, match=message):
        planned(f"model: {model}\n{REST}")


@pytest.mark.parametrize(
    "keys",
    [
        f"eta: {FROM_FILE}",
        f"gamma: {{steps: [[0, 1], [1, {FROM_FILE}]]}}",
        f"eta: {{points: [[0, 1], [1, {FROM_FILE}]]}}",
        f"phases: [{{from: 1, eta: {FROM_FILE}}}]",
    ],
)
def test_the_key_covers_a_function_in_a_file_which_planning_does_not_run(empty, planned, keys):
    text = f"model: {{rule: adatron, alpha: 1, {keys}}}\nsimulation: {{N: 10}}\n{REST}"
    empty.write("rules/rates.py", "raise SystemExit\n\n\ndef late(t):\n    return 1\n")
    before = planned(text).runs.keys()
    empty.edit("rules/rates.py", "return 1", "return 2")
    assert len(before | planned(text).runs.keys()) == 4
