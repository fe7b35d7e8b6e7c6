"""The numbers that a paper quotes, and the sentence of settings."""

import pytest

import learndyn as ld
from learndyn.exceptions import InputError

FIGURE = """
time: {stop: 4, points: 41, markers: 5}
simulation: {N: 20, runs: 4}
panels:
  - {plot: curves, sweep: {eta: [1, 2]}, summary: median, guides: {formula: t^2}}
  - {plot: scan, vary: {gamma: [0, 1]}, show: R, simulation: null}
  - {plot: map, across: {eta: [1, 3]}, up: {Q0: [1, 2]}, simulation: null}
numbers:
"""


def test_any_quantity_of_any_panel(quoted):
    found = quoted(f"""{FIGURE}
  line: {{panel: a, curve: eta=2, at: 4}}
  between: {{panel: A, curve: 2, quantity: q, at: 3.14, digits: 4}}
  mean: {{panel: 1, curve: 1, at: 2, source: simulation}}
  median: {{panel: a, curve: 1, quantity: E_g_median, at: 2, source: simulation}}
  law: {{panel: a, curve: 2, at: 3, source: guide}}
  scan: {{panel: b, at: 1}}
  map: {{panel: c, quantity: Q, at: [3, 2]}}
""")
    runs = ld.simulate(ld.Perceptron(), [0, 1, 2, 3, 4], N=20, runs=4).E_g.sel(t=2)
    expected = {
        "line": ld.solve(ld.Perceptron(eta=2), 4).E_g,
        "between": ld.solve(ld.Perceptron(eta=2), 3.14).Q,
        "mean": runs.mean(),
        "median": runs.median(),
        "scan": ld.solve(ld.Perceptron(gamma=1), 4).R,
        "map": ld.solve(ld.Perceptron(eta=3, Q0=2), 4).Q,
    }
    for name, value in expected.items():
        assert found[name]["value"] == pytest.approx(value.item(), rel=1e-9), name
    assert found["mean"]["stderr"] == pytest.approx(runs.std(ddof=1).item() / 2)
    assert (found["law"]["value"], found["line"]["stderr"]) == (9, None)


def test_an_entry_of_a_matrix(quoted):
    text = "network: committee\nmodel: {K: 2, M: 2, perturbation: 0.1}\ntime: [1]\n"
    found = quoted(text + "panels: [{plot: matrix}]\nnumbers: {q: {quantity: 'Q[1, 2]'}}")
    model = ld.Committee(K=2, M=2, perturbation=0.1)
    assert found["q"]["value"] == ld.solve(model, 1).Q.values[0, 0, 1]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("panel: d", "numbers.x.panel: unknown panel 'd'"),
        (
            "panel: a, at: 1",
            "numbers.x.curve: is required, since there are several: eta = 1, eta = 2",
        ),
        ("panel: a, curve: 1, quantity: E_gg", "did you mean 'E_g'"),
        ("panel: a, curve: 1, at: 5", "lies outside the times, 0 to 4"),
        ("panel: a, curve: 1, at: 1.4, source: simulation", "the nearest is at 1"),
        ("panel: b, source: simulation", "this curve has only theory"),
        ("panel: c, at: 1", "[x, y] in a map"),
    ],
)
def test_mistakes_are_found_before_any_run(refused, keys, words):
    assert words in refused(f"{FIGURE}  x: {{{keys}}}")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("at: 0.5", "too few around it for 3 digits"),
        ("digits: 2", "is required, as the value changes"),
    ],
)
def test_a_number_that_the_line_does_not_determine_is_refused(quoted, keys, words):
    text = "model: {eta: 9}\ntime: {stop: 4, points: 5}\npanels: [{plot: curves}]\n"
    with pytest.raises(InputError, match=f"numbers.x.at: .*{words}"):
        quoted(f"{text}numbers: {{x: {{{keys}}}}}")


def test_the_settings_give_shared_values_first_and_then_each_panel_s(planned):
    found = planned("""
model: {alpha: 2}
time: {stop: 1}
simulation: {N: 500, runs: 8}
panels:
  - {plot: curves, sweep: {gamma: [0, 0.5]}}
  - {plot: curves, model: {teacher: {sigma: 1}, eta: {initial: 2, timescale: 3}}}
""")
    assert found.recipe["layout"]["settings"] == (
        r"Hebb rule, $Q_0 = 1$, $R_0 = 0$, $\alpha = 2$, $N = 500$, 8 runs, binary inputs. "
        r"(a) $\eta = 1$; $\gamma = 0$ or $0.5$. (b) $\eta = 2/(1 + t/3)$, $\Sigma = 1$."
    )
