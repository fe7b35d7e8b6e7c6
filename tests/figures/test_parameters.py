"""Parameters, and formulas in the place of numbers, as quantities and as guides."""

import numpy as np
import pytest

import learndyn as ld
from learndyn.audit.recompute import validated_request
from learndyn.models.limits import Limits

TIME = "time: {stop: 2, points: 5}\n"
PANEL = "panels: [{plot: curves}]\n"


def requests(found, kind):
    return [run.recipe["request"] for run in found.runs.values() if run.request.kind == kind]


def test_runs_are_keyed_by_the_resolved_numbers(planned):
    plain = "model: {eta: 0.05, gamma: 0.1, teacher: {flip: 0.2}}\nsimulation: {N: 400, runs: 3}\n"
    linked = """
parameters: {size: 4e2, half: {formula: teacher.flip/2}}
model: {eta: {formula: N^-0.5}, gamma: {formula: half*Q0}, teacher: {flip: '0.2'}}
simulation: {N: {formula: size}, runs: {formula: 0.1*30}}
"""
    assert planned(linked + TIME + PANEL).runs.keys() == planned(plain + TIME + PANEL).runs.keys()


def test_a_parameter_is_swept_and_overridden(planned):
    text = "parameters: {load: 1}\nmodel: {eta: {formula: load/2}}\n" + TIME
    found = planned(text + "panels: [{plot: curves, sweep: {load: [1, 3]}}]")
    assert [each["model"]["eta"] for each in requests(found, "theory")] == [0.5, 1.5]
    found = planned(text + PANEL, parameters={"load": 8, "elsewhere": 1})
    assert requests(found, "theory")[0]["model"]["eta"] == 4


def test_a_rule_s_formula_takes_the_figure_s_names(planned):
    text = "parameters: {kappa: 0.3}\nmodel: {eta: 2, rule: {formula: (h < kappa)/eta}}\n"
    (request,) = requests(planned(text + TIME + PANEL), "theory")
    assert request["model"]["rule"]["parameters"] == {"eta": 2, "kappa": 0.3}


def test_a_draft_resolves_formulas_at_the_full_size(planned):
    text = "model: {eta: {formula: N^-0.5}}\nsimulation: {N: 10000, runs: 9}\n" + TIME + PANEL
    (request,) = requests(planned(text, "draft/main"), "simulation")
    assert (request["model"]["eta"], request["options"]["N"]) == (0.01, 500)


def test_formulas_stand_for_a_panel_s_numbers_too(planned):
    text = """
parameters: {T: 4}
time: {stop: {formula: T}}
panels: [{plot: curves, xlim: [0, {formula: T/2}], marks: [{x: {formula: sqrt(T)/2}}]}]
"""
    frame = planned(text).recipe["layout"]["panels"][0]["frame"]
    assert (frame["xlim"], frame["marks"][0]["x"]) == ([0, 2], 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "parameters: {a: {formula: b}, b: {formula: eta}}\nmodel: {eta: {formula: a}}",
            "circle: ",
        ),
        ("parameters: {load: 1}\nmodel: {eta: {formula: laod}}", "did you mean 'load'"),
        ("model: {eta: {formula: 1/N}}", "line 1: model.eta.formula: uses N, but nothing is simul"),
        ("parameters: {eta: 1}", "parameters.eta: is a key of the model"),
        ("parameters: {lambda: 1}", "this name is taken"),
        ("parameters: {a: many}", "parameters.a: should be a number"),
        ("parameters: {a: 0}\nmodel: {eta: {formula: 1/a}}", "no finite value at a = 0"),
        ("model: {eta: {formula: 0 - 1}}", "model.eta: should be greater than or equal to 0"),
        ("model: {eta: {formula: min(1, 2)}}", "put it in quotes"),
        ("model: {eta: {initial: 1}, gamma: {formula: eta}}", "not a single number"),
        ("parameters: {rho: 1}\nmodel: {rule: {formula: rho}}", "rename the parameter"),
    ],
)
def test_mistakes_in_formulas(refused, text, words):
    assert words in refused(f"{text}\n{TIME}{PANEL}")


@pytest.mark.parametrize(
    ("panel", "words"),
    [
        ("sweep: {laod: [1, 2]}", "unknown parameter 'laod'; did you mean 'load'"),
        ("sweep: {idle: [1, 2]}", "no formula uses this parameter"),
        ("curves: [{parameters: {laod: 2}}]", "did you mean 'load'"),
        ("sweep: {load: [1, 2]}, ylim: [0, {formula: eta}]", "changes in this panel"),
        ("show: [{formula: E_gg}]", "did you mean 'E_g'"),
        ("show: [{formula: load*t}]", "belongs under guides"),
        ("show: [{formula: N*E_g}]", "nothing is simulated"),
        ("show: [{formula: 2*Q, label: R}]", "is the name of a quantity"),
        ("guides: [{formula: 1/x}]", "unknown name 'x'"),
    ],
)
def test_mistakes_in_panels(refused, panel, words):
    start = "parameters: {load: 1, idle: 0}\nmodel: {eta: {formula: load}}\n" + TIME
    assert words in refused(start + f"panels: [{{plot: curves, {panel}}}]")


def test_a_formula_need_only_be_valid_where_it_is_used(planned):
    text = "model: {eta: {formula: alpha}}\npanels: [{plot: curves, sweep: {alpha: [2]}}]"
    assert requests(planned(TIME + text), "theory")[0]["model"]["eta"] == 2


@pytest.mark.parametrize(("name", "key"), [("speed", "seed"), ("n", "N"), ("q0", "Q0")])
def test_a_key_is_not_taken_for_a_parameter_like_it(planned, name, key):
    text = f"parameters: {{{name}: 1}}\nsimulation: {{N: 9}}\n" + TIME
    found = planned(text + f"panels: [{{plot: curves, sweep: {{{key}: [2, 3]}}}}]")
    assert len(requests(found, "simulation")) == 2


def test_a_mistyped_override(refused):
    text = "parameters: {load: 1}\nmodel: {eta: {formula: load}}\n" + TIME + PANEL
    assert "did you mean 'load'" in refused(text, parameters={"laod": 2})


def test_a_scan_follows_its_links_at_every_point(drawn, planned):
    text = """
parameters: {load: 1}
model: {eta: {formula: 1/load}, gamma: {formula: load/10}}
time: {stop: {formula: 2*load}}
panels:
  - plot: scan
    vary: {load: [1, 2, 4]}
    show: [Q, {formula: Q*t*eta, label: scaled}]
    guides: [{formula: gamma*t + load}]
"""
    Q, scaled, guide = drawn(text)[1]["a"]
    models = {x: ld.Perceptron(eta=1 / x, gamma=x / 10) for x in (1, 2, 4)}
    expected = [ld.solve(model, 2 * x).Q.item() for x, model in models.items()]
    assert Q.value.tolist() == expected
    assert scaled.value == pytest.approx(2 * np.array(expected))
    assert guide.value == pytest.approx([x * x / 5 + x for x in models])
    (request,) = requests(planned(text), "theory")
    assert validated_request(request, Limits()).describe() == request


def test_a_rate_linked_to_a_varied_size(planned):
    text = "model: {eta: {formula: 100/N}}\nsimulation: {runs: 2}\n" + TIME
    found = planned(text + "panels: [{plot: scan, vary: {N: [100, 400]}}]")
    assert [each["model"]["eta"] for each in requests(found, "simulation")] == [1, 0.25]
    assert requests(found, "theory")[0]["linked"] == {"model.eta": [1, 0.25]}
    assert r"$\eta$ = 100/N" in found.recipe["layout"]["settings"]


def test_a_map_of_a_formula_keeps_its_axes_apart(drawn):
    axes = "across: {eta: [1, 2, 3]}, up: {gamma: [0, 1]}"
    text = f"panels: [{{plot: map, {axes}, show: {{formula: R/eta}}}}]"
    (found,) = drawn(TIME + text)[1]["a"]
    expected = [ld.solve(ld.Perceptron(gamma=gamma), 2).R.item() for gamma in found.y]
    assert found.value == pytest.approx(expected)


def test_a_formula_is_computed_in_each_run_before_the_mean(drawn):
    text = "simulation: {N: 20, runs: 6}\npanels: [{plot: curves, show: [rho, {formula: R^2/Q}]}]"
    found = {(s.use.source, s.quantity): s for s in drawn(TIME + text)[1]["a"]}
    runs = ld.simulate(ld.Perceptron(), found["simulation", "rho"].x, N=20, runs=6)
    squares = np.cos(np.pi * runs.E_g.values) ** 2
    assert found["simulation", "R^2/Q"].value == pytest.approx(squares.mean(0))
    assert found["simulation", "R^2/Q"].stderr == pytest.approx(squares.std(0, ddof=1) / 6**0.5)
    assert found["theory", "R^2/Q"].value == pytest.approx(found["theory", "rho"].value ** 2)


@pytest.mark.parametrize("keys", [{}, {"rule": "adatron"}, {"rule": "perceptron", "alpha": 2}])
def test_rho_is_the_cosine_of_the_angle(keys):
    loose = {"tolerance": 0.1} if "alpha" in keys else {}
    found = ld.solve(ld.Perceptron(Q0=4, R0=1, **keys), [0, 1], **loose)
    assert found.rho.values == pytest.approx(np.cos(np.pi * found.E_g.values))
    assert found.rho[0] == pytest.approx(0.5)


def test_a_formula_that_fails_in_some_runs_is_warned_of(drawn):
    text = "model: {eta: 0.01}\nsimulation: {N: 20, runs: 9}\n"
    text += "panels: [{plot: curves, show: {formula: log(R - 0.016)}}]"
    with pytest.warns(UserWarning, match="undefined in some runs|nowhere finite") as caught:
        drawn(TIME + text)
    assert any("in some runs" in str(each.message) for each in caught)


def test_guides_come_once_unless_they_differ(drawn, empty):
    empty.write("laws.py", "def law(t, power):\n    return t**power\n")
    guides = (
        "[{formula: 1/t}, {formula: eta*t}, {file: laws.py, function: law, parameters: {power: 2}}]"
    )
    text = f"panels: [{{plot: curves, sweep: {{eta: [1, 2]}}, guides: {guides}}}]"
    found = [
        (s.curve.name, s.value[-1]) for s in drawn(TIME + text)[1]["a"] if s.use.source == "guide"
    ]
    assert found == [("", 0.5), ("eta = 1", 2), ("", 4), ("eta = 2", 4)]
