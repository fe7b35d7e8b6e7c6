"""The sentence of settings, typeset formulas, and formulas that fill a matrix."""

import pytest
from matplotlib.mathtext import MathTextParser

from learndyn.figures import typeset
from learndyn.figures.export.latex_math import as_math

COMMITTEE = "network: committee\ntime: [1]\n"


@pytest.mark.parametrize(
    ("formula", "math"),
    [
        ("4*(eta*label_noise)**2", r"4\,(\eta\,\sigma)^{2}"),
        ("1/(2*eta)/N^-0.5", r"1/(2\,\eta)/N^{-0.5}"),
        ("a - (b - 1e-6)*2", r"a - (b - 10^{-6})\times 2"),
        ("1/eta*t", r"(1/\eta)\,t"),
        ("(-x)^2 - x^2", "(-x)^{2} - x^{2}"),
        ("sqrt(abs(R[1,2])) + log(my_rate)", r"\sqrt{|R_{12}|} + \ln(\mathrm{my\ rate})"),
        ("E_g - at(E_g, 60)", r"E_\mathrm{g} - E_\mathrm{g}(60)"),
        ("E_g_min^2", r"(E_\mathrm{g}^\mathrm{min})^{2}"),
        ("1 if i <= M else 0", r"(1\ \mathrm{if}\ [i \leq M]\ \mathrm{else}\ 0)"),
    ],
)
def test_a_formula_is_typeset_for_matplotlib_and_for_latex(formula, math):
    assert typeset.formula(formula) == f"${math}$"
    assert MathTextParser("path").parse(f"${math}$").width > 0
    assert as_math(f"${math}$")


def settings(planned, text):
    return planned(text).recipe["layout"]["settings"]


def test_the_settings_round_and_leave_out_seeds_and_unused_keys(planned):
    assert settings(
        planned,
        "parameters: {c: 2}\nmodel: {teacher: {omega: {formula: cos(0.1*pi)}}}\ntime: [1]\n"
        "simulation: {N: 123456, seed: {formula: 10*eta}}\npanels:\n"
        "  - {plot: scan, vary: {eta: [1, 2]}, model: {gamma: {formula: c*eta^2}}}\n"
        "  - {plot: curves, sweep: {rule: [hebb, adatron]}}",
    ) == (
        r"$Q_0 = 1$, $R_0 = 0$, $N = 123456$, 1 run, Gaussian inputs. (a) $c = 2$, "
        r"Hebb rule, $\gamma = c\,\eta^{2}$, $\omega = \cos(0.1\,\pi)$, at $t = 1$. "
        r"(b) $\eta = 1$, $\omega = 0.951$; Hebb or AdaTron rule."
    )


def test_rounding_never_makes_two_values_alike_or_a_value_whole(planned):
    text = "time: [1]\npanels: [{plot: curves, sweep: {eta: [0.1234561, 0.1234572, 0.9999996]}}]"
    assert r"$\eta = 0.123456$, $0.123457$ or $0.9999996$" in settings(planned, text)


def test_a_formula_of_i_and_j_fills_a_matrix_that_follows_K(planned):
    model = "{M: 2, Q0: {formula: (i == j)*(i <= M)/2}, "
    model += "R0: {formula: j*(i == 1)/10}, w0: {formula: 1/i}}"
    found = planned(f"{COMMITTEE}model: {model}\npanels: [{{plot: scan, vary: {{K: [2, 3]}}}}]")
    (run,) = found.runs.values()
    two, three = (point.model for point in run.request.points())
    assert (two.Q0, two.w0) == (0.5, (1, 0.5))
    assert three.Q0 == ((0.5, 0, 0), (0, 0.5, 0), (0, 0, 0))
    assert three.R0 == ((0.1, 0.2), (0, 0), (0, 0))
    text = f"{COMMITTEE}model: {model}\npanels: [{{plot: curves, model: {{K: 3}}}}]"
    assert r"$Q_0 = \mathrm{diag}(0.5, 0.5, 0)$" in settings(planned, text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("K: 2, w0: {formula: i*j}", "w0.formula: at character 3 ('j'): unknown name 'j'"),
        ("K: 2, eta: {formula: i}", "unknown name 'i'"),
        ("K: 2, w0: {formula: 1/(i - 2)}", "has no finite value at i = 2"),
        ("K: 1e9, Q0: {formula: i == j}", "model.K"),
    ],
)
def test_an_index_where_there_is_none(refused, keys, message):
    assert message in refused(f"{COMMITTEE}model: {{M: 2, {keys}}}\npanels: [{{plot: curves}}]")


def test_a_label_with_a_wrong_value_does_not_hide_the_true_one(planned):
    curves = r"[{label: '$\eta = 1$', model: {eta: 2}}, {label: '$\eta = 3$', model: {eta: 3}}]"
    found = settings(planned, f"time: [1]\npanels: [{{plot: curves, curves: {curves}}}]")
    assert found.endswith(r"$\eta = 1$: $\eta = 2$.")


def test_the_settings_name_full_batches_and_each_cluster_s_mean(planned):
    model = "{K: 1, alpha: 2, batch: full, mixture: {means: [[1, 0], [0, 1]], labels: [1, -1]}}"
    text = settings(
        planned, f"network: committee\ntime: [2]\nmodel: {model}\npanels: [{{plot: curves}}]"
    )
    assert "full batches" in text
    assert "cluster means $(1, 0; 0, 1)$" in text
