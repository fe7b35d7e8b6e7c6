"""All of a file's mistakes come at once, with their fixes; and limits count a figure whole."""

import re

import numpy as np
import pytest

import learndyn as ld
from learndyn.audit.recompute import validated_request
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.models.limits import Limits
from learndyn.pipeline.planning.plan import plan
from sandbox import MAIN


@pytest.fixture
def mistakes(empty):
    def found(text):
        empty.figure("main", text)
        with pytest.raises(InputError) as caught:
            plan(Project(), "main")
        lines = str(caught.value).splitlines()
        assert all(line.startswith("config/figures/main.yaml") for line in lines)
        return lines

    return found


SLIPS = {
    ("caption", "captoin"): "line 1: captoin: unknown key 'captoin'; did you mean 'caption'?",
    ("model:", "modle:"): "line 3: modle: unknown key 'modle'; did you mean 'model'?",
    ("gamma", "gama"): ".gama: unknown key 'gama'; did you mean 'gamma'?",
    ("hebb", "heb"): "unknown rule 'heb'; did you mean 'hebb'?",
    ("0.2}", "1.2}"): ".teacher.flip: should be less than or equal to 1",
    ("stop: 2", "stop: soon"): "line 4: time.stop: should be a number",
    ("N: 100", "N: many"): "line 5: simulation.N: should be a number",
    ("seed: 0", "seed: 0, seed: 1"): "line 5: simulation.seed: repeated key",
    ("curves", "curve"): "line 7: panels[1].plot: unknown kind of panel 'curve'",
    ("E_tr", "Etr"): "line 8: panels[1].show[2]: unknown quantity 'Etr'; did you mean 'E_tr'?",
    ("[0.5, 4]", "[-1, 0.5, 4]"): "line 9: panels[1].sweep.alpha[1]: should be greater than 0",
    ("4]", "4, nought]"): "should be a number, not 'nought'",
}


@pytest.mark.parametrize("chosen", [slice(None), slice(0, None, 3), slice(1, None, 2), slice(4, 8)])
def test_each_mistake_is_reported_once_and_nothing_else(mistakes, chosen):
    text, slips = MAIN, list(SLIPS)[chosen]
    for old, new in slips:
        assert old in text
        text = text.replace(old, new)
    lines = mistakes(text)
    assert [sum(SLIPS[slip] in line for line in lines) for slip in slips] == [1] * len(slips)
    assert len(lines) == len(slips), lines


def test_places_are_those_in_the_file_after_a_panel_is_passed_over(mistakes):
    lines = mistakes("time: [1]\npanels:\n- {plot: zzz}\n- {plot: curves, show: Eg}\n")
    assert [re.search(r"line \d: \S+", line)[0] for line in lines] == [
        "line 3: panels[1].plot:",
        "line 4: panels[2].show[1]:",
    ]


def test_what_only_follows_from_a_bad_value_is_not_reported(mistakes):
    text = MAIN.replace("seed: 0", "method: coefficients").replace("[0.5, 4]", "[-1]")
    assert len(mistakes(text)) == 1


CURVES = "time: [1]\npanels: [{plot: curves}]\n"
MEAN_FIELD_MAP = """\
model: {rule: perceptron, alpha: 1}
time: {stop: 400}
panels:
  - plot: map
    across: {alpha: {start: 1, stop: 2, points: 30}}
    up: {teacher.flip: {start: 0, stop: 0.3, points: 30}}
"""
SCANS = f"""\
time: [1]
panels:
  - plot: scan
    vary: {{alpha: {{start: 1, stop: 2, points: 20000}}}}
    sweep: {{eta: {list(range(1, 201))}}}
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: {K: 2, M: 2}\n" + CURVES, "Add network: committee"),
        ("model: {alpha: 1, normalise: true}\n" + CURVES, "say theory: null"),
        ("model: {eta: 1e300}\n" + CURVES, "model.eta: should be at most 1e150"),
        ("%YAML 1.0\n---\n" + CURVES, "delete its %YAML line"),
        (MEAN_FIELD_MAP, "past the limit on operations"),
        (SCANS, "past the limit on cells"),
        (
            "network: committee\nmodel: {K: 60, M: 2}\n" + CURVES.replace("}", ", show: Q}"),
            "panels[1].show: past the limit on lines",
        ),
        (
            SCANS.replace("scan", "curves")
            .replace("vary: {alpha: {", "time: {")
            .replace("0}}", "0}")
            + "    show: [E_g, Q]",
            "past the limit on rows",
        ),
        (
            MEAN_FIELD_MAP.replace("400", "1") + "    yscale: log",
            "up.teacher.flip: must be positive on a log scale",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_one_mistake_with_its_fix(mistakes, text, message):
    (line,) = mistakes(text)
    assert message in line


def test_a_record_s_map_is_counted_whole_too(empty):
    empty.figure("main", MEAN_FIELD_MAP.replace("30", "3"))
    (run,) = plan(Project({"limits": {"operations": 1e20}}), "main").runs.values()
    limits = Limits(operations=run.request.cost.operations / 2)
    with pytest.raises(InputError, match="limit on operations"):
        validated_request(run.recipe["request"], limits)
    assert validated_request(run.recipe["request"] | {"over": []}, limits).method == "mean-field"


def test_the_mistakes_of_all_files_come_together(empty):
    empty.figure("a", "captoin: x\nwdth: 90\n" + CURVES)
    empty.figure("b", "modle: {}\n" + CURVES)
    errors = re.findall(r"^error: config/figures/(\w)", empty.attempt().text, re.M)
    assert errors == ["a", "a", "b"]


def test_clusters_on_a_finite_set_take_gaussian_inputs():
    model = ld.Perceptron(alpha=1, clusters={"separation": 1, "alignment": 0.5})
    assert ld.simulate(model, 1, N=20).attrs["inputs"] == "gaussian"


@pytest.mark.parametrize("scale", [1, 100])
def test_overlaps_typed_to_six_digits_are_accepted(scale):
    Q0 = scale * np.array([[1, 0, 0.707107], [0, 1, 0.707107], [0.707107, 0.707107, 1]])
    for model in (
        ld.Committee(Q0=Q0, R0=Q0[:, :2] / scale**0.5, eta=0.1),
        ld.Committee(Q0=Q0, R0=Q0, T=Q0, eta=0.1),
    ):
        theory, runs = ld.solve(model, [0, 1]), ld.simulate(model, [0, 1], N=100_000)
        np.testing.assert_allclose(runs.Q[0, 0], Q0, atol=1e-5 * scale)
        np.testing.assert_allclose(runs.E_g[0], theory.E_g, atol=2e-3)
    with pytest.raises(InputError, match="no vectors have these overlaps"):
        ld.Committee(Q0=np.where((Q0 > 0) & (scale > Q0), 0.7072 * scale, Q0), M=2)
