"""Formulas: what they compute, what they refuse, and that they are data."""

import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learndyn as ld
from learndyn.figures.spec.project import Project
from learndyn.models.functions.formula import parse
from learndyn.models.functions.function import functions, in_files
from learndyn.pipeline.planning.plan import plan
from sandbox import Sandbox

U = np.array([-1.5, -0.25, 0.0, 0.5, 2.0])


def rule(formula, **parameters):
    return ld.Perceptron(rule={"formula": formula, "parameters": parameters})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-h^2 + 2^-1*h - 2**3**0/4", -(U**2) + U / 2 - 0.5),
        ("(h <= 0) - (-1 < h < 1) + 2*(h == 0) + -(h != 2)", [0, -1, 1, -2, 0]),
        ("max(0, -h, rho - 1) if Q else min(1, pi)", np.maximum(-U, 0)),
        ("sign(h)*sqrt(abs(h))\n + log(exp(h))", np.sign(U) * np.sqrt(abs(U)) + U),
        ("sin(pi*h)*cos(h) + tanh(h)", np.sin(np.pi * U) * np.cos(U) + np.tanh(U)),
        (" erf(h) + 1e1/4 + 2^70/2^69", [math.erf(u) + 4.5 for u in U]),
        (1, [1] * 5),
    ],
)
@pytest.mark.slow
def test_formulas_evaluate_correctly(formula, expected):
    np.testing.assert_allclose(ld.modulation(rule(formula), U, 0.5).F, expected, atol=1e-15)


def test_a_formula_matches_the_equivalent_built_in_rule():
    mine = rule("b*(h <= a)", b=0.5, a=0)
    ours = ld.Perceptron(rule="perceptron", eta=0.5)
    np.testing.assert_allclose(ld.solve(mine, [1, 9]).E_g, ld.solve(ours, [1, 9]).E_g, 1e-8)
    np.testing.assert_allclose(ld.simulate(mine, 9, 50).Q, ld.simulate(ours, 9, 50).Q, 1e-12)


@pytest.mark.parametrize("formula", ["log(h)", "1/(h - h)", "(-8)^0.5", "9^9^9"])
def test_a_value_that_is_not_finite_is_an_error(formula):
    with pytest.raises(ValueError, match=r"rule: the formula .* gave NaN or infinity"):
        ld.simulate(rule(formula), 1, 50)


@pytest.mark.parametrize(
    ("formula", "position", "cause"),
    [
        ("h^2 + rh0", 7, "unknown name 'rh0'; did you mean 'rho'"),
        ("1 + tan(h)", 5, "did you mean 'tanh'"),
        ("2h", 1, r"write a product with \*"),
        ("h^2 +", 6, "invalid syntax"),
        ("", 1, "invalid syntax"),
        ("exp", 1, "needs brackets"),
        ("exp(h, 2)", 1, "takes one value"),
        ("max(h)", 1, "two or more"),
        ("h # - 1", 3, "no meaning"),
        ("1 \N{MINUS SIGN} h", 3, "no meaning"),
        ("1e999", 1, "too large"),
        ("9" * 400, 1, "too large"),
        ("h > 0 and Q", 1, "holds only"),
        ("h % 2", 1, "holds only"),
        ("1 + h.real", 5, "holds only"),
        ("__import__('os')", 1, "unknown function"),
        ("exp(x=h)", 1, "holds only"),
        ("max(*h, 1)", 5, "holds only"),
        ("(lambda: 1)()", 1, "holds only"),
        ("[h][0]", 1, "holds only"),
        ("(a := 1)", 2, "holds only"),
        ("'h'", 1, "holds only"),
        ("True", 1, "holds only"),
        ("1j", 1, "holds only"),
        ("-" * 100 + "h", 62, "more than 60 deep"),
        ("-" * 1999 + "h", r"\d+", "more than 60 deep"),
        ("(" * 500 + "h" + ")" * 500, 201, "too many nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_give_the_position_and_the_cause(formula, position, cause):
    with pytest.raises(ValueError, match=rf"^rule\.formula: at character {position} .*{cause}"):
        rule(formula)


@pytest.mark.parametrize(
    ("given_rule", "message"),
    [
        ({"formula": "h+" * 1000 + "h"}, "has 2001 characters"),
        ({"formula": "h", "parameters": {"a": 1}}, "parameters.a: unknown parameter"),
        ({"formula": "h", "parameters": {"pi": 3}}, "parameters.pi: this name is taken"),
        (
            {"formula": "h", "file": "config/examples/margin.py"},
            "file: belongs to a function in Python",
        ),
    ],
)
def test_invalid_descriptions_of_a_function_are_refused(given_rule, message):
    with pytest.raises(ValueError, match=message):
        ld.Perceptron(rule=given_rule)


PIECES = [
    "h",
    "Q",
    "1",
    ".5",
    "pi",
    "+",
    "-",
    "*",
    "/",
    "^",
    "(",
    ")",
    ",",
    "<",
    "if",
    "else",
    "exp",
    "max",
    ".",
    "[",
    "]",
    "'",
    ":",
    "=",
    "_",
    "lambda",
    "for",
    "in",
    "not",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7), min_size=30, max_size=30))
def test_any_text_is_refused_or_reaches_only_arithmetic(texts):
    for text in ["h", *map(" ".join, texts)]:
        try:
            code = compile(parse(text.strip(), ("h", "Q")).python, "formula", "eval")
        except ld.InputError:
            continue
        assert set(code.co_names) <= {"x0", "x1", "math", "pow", "exp", "max"}
        assert all(isinstance(value, float | None) for value in code.co_consts)


def test_functions_are_found_anywhere_in_a_description():
    python, formula = {"file": "a.py", "function": "f"}, {"formula": "x"}
    described = {"rule": formula, "phases": [{"eta": 1.0}, {"teacher": {"tau": python}}]}
    expected_functions = {("rule",): formula, ("phases", 1, "teacher", "tau"): python}
    assert dict(functions(described)) == expected_functions
    assert in_files(described) == [python]


FIGURE = """\
model: {rule: {formula: "max(0, -h)*a", parameters: {a: 1}}}
time: {stop: 2, points: 3}
simulation: {N: 50, runs: 2}
panels:
  - {plot: curves, curves: [{}, {model: {rule: {formula: -Q*(h < 0)*h}}}]}
"""


def test_an_unquoted_comma_is_explained(empty):
    empty.figure("main", FIGURE.replace('"', ""))
    with pytest.raises(ValueError, match=r"line 1: model\.rule: .* in quotes$"):
        plan(Project(), "main")


@pytest.mark.slow
def test_a_figure_with_a_formula_is_recomputed_from_its_pdf_alone(empty, tmp_path):
    empty.figure("main", FIGURE)
    empty.build()
    assert {row["curve"] for row in empty.table()} == {"curve 1", "'-Q*(h < 0)*h"}
    (tmp_path / "alone").mkdir()
    shutil.copy(empty.root / "figures/main.pdf", tmp_path / "alone")
    outcome = Sandbox(tmp_path / "alone").learndyn("audit", "main.pdf", "--recompute")
    assert (outcome.status, outcome.text.splitlines()[-1]) == (0, "recomputed: 5 identical")
