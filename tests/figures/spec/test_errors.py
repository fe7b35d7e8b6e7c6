"""A bad figure file gets all its errors at once, each with its line and its cause."""

import re

import pytest

from learndyn.audit.recompute import validated_request
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.style import check_style, read_style
from learndyn.models.limits import Limits
from learndyn.pipeline.planning.plan import plan
from sandbox import MAIN


@pytest.fixture
def mistakes(refused):
    def found(text):
        lines = refused(text).splitlines()
        assert all(line.startswith("config/figures/main.yaml") for line in lines)
        return lines

    return found


TYPOS = {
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
    text, typos = MAIN, list(TYPOS)[chosen]
    for old, new in typos:
        assert old in text
        text = text.replace(old, new)
    lines = mistakes(text)
    assert [sum(TYPOS[typo] in line for line in lines) for typo in typos] == [1] * len(typos)
    assert len(lines) == len(typos), lines


def test_later_errors_keep_their_positions_after_a_bad_panel(mistakes):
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
        (
            "model: {alpha: 1, rule: {name: optimal, adaptation_rate: 1}, R0: 0.2}\n" + CURVES,
            "say theory: null",
        ),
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


def test_the_limits_apply_to_all_points_of_a_recorded_map(empty):
    empty.figure("main", MEAN_FIELD_MAP.replace("30", "3"))
    (run,) = plan(Project({"limits": {"operations": 1e20}}), "main").runs.values()
    limits = Limits(operations=run.request.cost.operations / 2)
    with pytest.raises(InputError, match="limit on operations"):
        validated_request(run.recipe["request"], limits)
    assert validated_request(run.recipe["request"] | {"over": []}, limits).method == "mean-field"


def test_the_limits_apply_to_the_schedule_search_of_a_recorded_run(empty):
    model = "model: {rule: perceptron, eta: {best_at: 1}}\ntime: [1]\ntheory: null\n"
    empty.figure("main", model + "simulation: {N: 10}\npanels: [{plot: histogram}]")
    search, run = plan(Project(), "main").runs.values()
    assert validated_request(run.recipe["request"], Limits()).may_diverge
    limits = Limits(operations=search.request.cost.operations / 2)
    with pytest.raises(InputError, match="limit on operations"):
        validated_request(run.recipe["request"], limits)


def test_the_mistakes_of_all_files_come_together(empty):
    empty.figure("a", "captoin: x\nwdth: 90\n" + CURVES)
    empty.figure("b", "modle: {}\n" + CURVES)
    errors = re.findall(r"^error: config/figures/(\w)", empty.attempt().text, re.M)
    assert errors == ["a", "a", "b"]


BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("caption", "captoin", "line 1: captoin: unknown key 'captoin'; did you mean 'caption'?"),
        ("flip", "flp", "line 3: model.teacher.flp: unknown key 'flp'; did you mean 'flip'?"),
        ("N: 100", "n: 100", "line 5: simulation.n: unknown key 'n'; did you mean 'N'?"),
        (
            "alpha",
            "alpah",
            "line 9: panels[1].sweep.alpah[1]: unknown key 'alpah'; did you mean 'alpha'?",
        ),
        ("E_tr", "Etr", "panels[1].show[2]: unknown quantity 'Etr'; did you mean 'E_tr'?"),
        (
            "curves",
            "curve",
            "panels[1].plot: unknown kind of panel 'curve'; did you mean 'curves'?",
        ),
        ("time:", "model: {}\ntime:", "line 4: model: repeated key, first given on line 3"),
        ("eta: 1", "eta: fast", "model.eta: should be a number, not 'fast'"),
        ("eta: 1", "eta: true", "model.eta: should be a number, not 'true'"),
        ("eta: 1", "eta: .nan", "model.eta: should be a number, not '.nan'"),
        ("eta: 1", "eta: NaN", "model.eta: should be a number, not NaN"),
        ("eta: 1", "eta: .inf", "model.eta: should be a finite number"),
        ("eta: 1", "eta: '0,5'", "model.eta: should be a number, not '0,5' (use a decimal point"),
        ("N: 100", "N: 10,000", "Is a comma splitting a number?"),
        ("N: 100", "N: 100.5", "simulation.N: should be a valid integer"),
        ("N: 100, ", "", "simulation.N: is required"),
        ("0.2}", "1.2}", "line 3: model.teacher.flip: should be less than or equal to 1, not"),
        ("0.2}", "0.2, sigma: 1, omega: 0.5}", "model.teacher.omega: sigma and omega both"),
        ("eta: 1", "R0: 1.5", "line 3: model.R0: R0^2 cannot exceed Q0, but R0 = 1.5 and Q0 = 1"),
        ("[0.5, 4]", "[0.5, -4]", "panels[1].sweep.alpha[2]: should be greater than 0"),
        ("[0.5, 4]", "[]", "panels[1].sweep.alpha: should not be empty"),
        ("eta: 1", "alpha: -1", "model.alpha: should be greater than 0"),  # though swept later
        ("stop: 2", "stop: 2, spacing: log", "time.start: must be positive for log spacing"),
        ("stop: 2", "stop: 2, values: [1]", "time.stop: give either a range or values"),
        ("time: {stop: 2, points: 5}\n", "", "time.stop: is required"),
        ("Q0: [1]}", "Q0: [1]", "is not valid YAML: while parsing a flow mapping (line 9"),
        ("network: ", "network:\N{NO-BREAK SPACE}", "holds a no-break space"),
        ("network: perceptron", "network:", "line 2: network: needs a value"),
        ("  - plot", "\t- plot", "is not valid YAML"),
        ("Two sizes.", "!!python/name:os.getcwd", "caption: the tag"),
        ("Two sizes.", r'"$\alpha$"', "caption: holds the control character"),
        ("Q0: [1]}", "Q0: [1]}\n    curves: [{model: {alpha: 2}}]", "sweep.alpha: would undo"),
        ("Q0: [1]}", "Q0: [1]}\n    yscale: log\n    ylim: [0, 1]", "ylim: must be positive"),
        ("simulation: {N: 100, runs: 2, seed: 0}", "theory: null", "neither theory nor simulation"),
        (MAIN, "", "should be keys and values, not nothing"),
        ("Two sizes.", "x" * 200_000, "raise limits.file_kb in config/config.yaml"),
        ("Two sizes.", "[" * 5000 + "]" * 5000, "raise limits.nesting"),
        ("Two sizes.", "&a [*a]", "raise limits.nesting"),
        ("caption", BOMB + "caption", "raise limits.values"),
        ("Q0: [1]", f"Q0: {list(range(1, 999))}, eta: {list(range(999))}", "raise limits.curves"),
        ("points: 5", "points: 1e12", "time.points: past the limit on points"),
        ("runs: 2", "runs: 1e9", "simulation.runs: past the limit on runs"),
        ("stop: 2", "stop: 1e307", "raise limits.steps"),
        ("N: 100", "N: 1e9", "raise limits.memory_gb"),
        ("N: 100", "N: 1e7", "raise limits.operations"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_names_the_file_the_key_and_the_cause(planned, old, new, message):
    assert old in MAIN
    with pytest.raises(InputError) as caught:
        planned(MAIN.replace(old, new))
    assert str(caught.value).startswith("config/figures/main.yaml")
    assert message in str(caught.value)


def test_another_encoding_is_named(planned):
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        planned(MAIN.replace("Two", "Zwei Größen").encode("cp1252"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lines.linewdth: 1", "did you mean 'lines.linewidth'"),
        ("lines.linewidth: thick", "lines.linewidth"),
        ("lines.linewidth 2", "should be 'key: value'"),
        ("font.size: 8\nfont.size: 9", "line 2: font.size: repeated key"),
    ],
)
def test_a_bad_style_is_refused(tmp_path, line, message):
    path = tmp_path / "style.mplstyle"
    path.write_text(line)
    with pytest.raises(InputError, match=message):
        check_style(path, read_style(path))


TIME = "time: {stop: 4, points: 5}\n"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("curves: [{color: blu}]", "did you mean 'blue'"),
        ("curves: [{marker: circle}]", "unknown marker 'circle'"),
        ("legend: top", "unknown legend 'top'"),
        ("marks: [{label: where}]", "needs x or y"),
        ("yscale: log, marks: [{y: 0}]", "must be positive"),
        ("simulation: {N: 9, runs: 2}, show: Q_std, theory: null, summary: runs", "must be mean"),
    ],
)
def test_bad_keys_of_a_panel_s_appearance_are_refused(refused, keys, words):
    assert words in refused(f"{TIME}panels: [{{plot: curves, {keys}}}]")
