"""Reading figure files: overrides, harmless variations, and refusals."""

import pytest

from learndyn.audit.recompute import validated_request
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.style import check_style, read_style
from learndyn.pipeline.planning.plan import plan
from sandbox import MAIN, REPOSITORY


@pytest.fixture
def planned(empty):
    def plan_of(text, **overrides):
        empty.figure("main", text)
        return plan(Project(overrides), "main")

    return plan_of


def models(found):
    return [run.request.model for run in found.runs.values() if run.request.kind == "theory"]


def test_every_shipped_figure_is_listed_and_its_records_can_be_recomputed(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    project = Project()
    assert project.figures("paper") == [f"fig{i}" for i in range(1, 7)]
    listed = {name for group in project.config.lists for name in project.figures(group)}
    assert listed == set(project.figures())
    for name in project.figures():
        found = plan(project, name)
        assert found.recipe["layout"]["page"]["caption"]
        for run in found.runs.values():
            described = run.recipe["request"]
            assert validated_request(described, project.config.limits).describe() == described, name


def test_overrides_merge_one_level_deep(planned):
    found = planned("""
model: {alpha: 1, eta: {initial: 2, power: 0.5}, teacher: {flip: 0.2, wedge: 0.5}}
time: {stop: 1}
panels:
  - plot: curves
    model: {gamma: 0.3}
    curves:
      - model: {teacher: {sigma: 1}}
      - model: {teacher.flip: 0.1, eta.power: 1}
      - {model.alpha: 2, time: {values: [3]}}
""")
    whole, leaf, dotted = models(found)
    assert (whole.teacher.flip, whole.teacher.wedge, whole.teacher.sigma) == (0, 0, 1)
    assert (leaf.teacher.flip, leaf.teacher.wedge, leaf.eta.initial, leaf.eta.power) == (
        0.1,
        0.5,
        2,
        1,
    )
    assert (dotted.alpha, dotted.gamma, whole.alpha) == (2, 0.3, 1)
    assert list(found.runs.values())[-1].request.options.t == (3,)


def test_a_sweep_is_a_product_and_null_switches_off(planned):
    found = planned(MAIN.replace("Q0: [1]", "teacher.flip: [0, 0.1], N: [50, 60]"))
    assert {(m.alpha, m.teacher.flip) for m in models(found)} == {
        (0.5, 0),
        (0.5, 0.1),
        (4, 0),
        (4, 0.1),
    }
    assert len(found.runs) == 4 + 8
    assert set(planned(MAIN + "    simulation: null\n").recipe["kinds"].values()) == {"theory"}
    assert set(planned(MAIN + "theory: null\n").recipe["kinds"].values()) == {"simulation"}


def test_markers_stand_at_the_times_really_measured(planned):
    found = planned(MAIN.replace("{stop: 2, points: 5}", "{values: [0.014, 0.016, 0.019]}"))
    times = {run.request.kind: run.request.options.t for run in found.runs.values()}
    assert times == {"theory": (0.014, 0.016, 0.019), "simulation": (0.01, 0.02)}


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + MAIN.encode(),
        MAIN.replace("\n", "\r\n"),
        MAIN.encode("utf-16"),
        MAIN.replace("N: 100", "N: 1e2"),
        MAIN.replace("N: 100", "N: '100'").replace("[0.5, 4]", '["0.5", +4.]'),
        MAIN.replace("hebb", "Hebb")
        .replace("perceptron", "PERCEPTRON")
        .replace("curves", "Curves"),
        MAIN.replace("E_tr", "e_TR"),
        MAIN.replace("eta: 1,", "eta: 1, R0: -0.0,").replace("0.2}", "0.2, sigma: 0}"),
        MAIN.replace("seed: 0", "method: coefficients, inputs: Binary"),
        MAIN.replace("{stop: 2, points: 5}", "[0, 0.5, 1, 1.5, 2]"),
        "---\n" + MAIN.replace("{N: 100,", "{<<: {N: 100, runs: 9},"),
    ],
)
def test_files_as_people_save_them_give_the_same_key(planned, text):
    assert planned(text).key == planned(MAIN).key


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


def test_a_limit_can_be_raised_and_is_no_part_of_the_key(planned):
    assert planned(MAIN, limits={"steps": "1e12"}).key == planned(MAIN).key
    assert planned(
        MAIN.replace("N: 100", "N: 1e7"), limits={"operations": 1e17, "memory_gb": 99}
    ).runs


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
