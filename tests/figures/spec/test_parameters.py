"""Parameters, and formulas in the place of numbers."""

import pytest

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


def test_a_mistyped_override_gets_a_suggestion(refused):
    text = "parameters: {load: 1}\nmodel: {eta: {formula: load}}\n" + TIME + PANEL
    assert "did you mean 'load'" in refused(text, parameters={"laod": 2})


def test_a_rate_linked_to_a_varied_size(planned):
    text = "model: {eta: {formula: 100/N}}\nsimulation: {runs: 2}\n" + TIME
    found = planned(text + "panels: [{plot: scan, vary: {N: [100, 400]}}]")
    assert [each["model"]["eta"] for each in requests(found, "simulation")] == [1, 0.25]
    assert requests(found, "theory")[0]["linked"] == {"model.eta": [1, 0.25]}
    assert r"$\eta = 100/N$" in found.recipe["layout"]["settings"]
