"""A rule written by the user."""

import math

import numba
import numpy as np
import pytest
import xarray as xr
from scipy import integrate, stats

import learndyn as ld
from agreement import CHANCE, distance, without_errors

pytestmark = pytest.mark.slow

T = [1, 20, 1e4]


def adatron(h, Q, rho):
    return -h if h < 0 else 0


def margin(h, Q, rho, kappa, strength=1):
    return strength if h < kappa else 0.0


def band(h, Q, rho, low, high):
    return 1.0 if low < h < high else 0.0


@pytest.mark.parametrize(
    "function", [adatron, numba.njit(adatron), lambda h, Q, rho: adatron(h, 0, 0)]
)
def test_adatron_rewritten_matches_the_built_in(function):
    own, ours = (
        ld.Perceptron(rule=rule, teacher={"omega": 0.99}) for rule in (function, "adatron")
    )
    solved = (without_errors(ld.solve(model, T)) for model in (own, ours))
    xr.testing.assert_allclose(*solved, rtol=1e-7, atol=0)
    xr.testing.assert_allclose(ld.simulate(own, 5, 99), ld.simulate(ours, 5, 99), rtol=1e-12)


@pytest.mark.parametrize(("low", "high"), [(-50, 0.37), (-50, -0.2), (0.5, 0.53), (-0.003, 1.1)])
def test_jumps_away_from_zero_are_integrated_correctly(low, high):
    def flow(t, state):
        """The equations in R and Q, integrated between the jumps."""
        R, Q = state
        S = math.sqrt(Q - R * R)

        def terms(h):
            z, weight = R * h / (math.sqrt(Q) * S), 2 * stats.norm.pdf(h, scale=math.sqrt(Q))
            pull = R * h / Q * stats.norm.cdf(z) + S / math.sqrt(Q) * stats.norm.pdf(z)
            return weight * np.array([pull, (2 * h + 1) * stats.norm.cdf(z)])

        return integrate.fixed_quad(terms, max(low, -10 * math.sqrt(Q)), high, n=80)[0]

    expected = integrate.solve_ivp(flow, (0, 5), [0.2, 1], "DOP853", rtol=1e-11, atol=1e-13).y[
        :, -1
    ]
    rule = {"function": band, "parameters": {"low": low, "high": high}}
    result = ld.solve(ld.Perceptron(rule=rule, R0=0.2), 5)
    np.testing.assert_allclose([result.R[0], result.Q[0]], expected, 1e-8)


def test_parameters_go_by_name_and_have_their_defaults():
    def solved(eta, **parameters):
        return ld.solve(
            ld.Perceptron(rule={"function": margin, "parameters": parameters}, eta=eta, Q0=0), 3
        )

    xr.testing.assert_allclose(solved(1, strength=2, kappa=0.5), solved(2, kappa=0.5), rtol=1e-8)


def test_a_file_and_its_local_modules_are_read_afresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    text = "\ufeffimport gain\r\n\r\ndef f(h, Q, rho):\r\n    return gain.of(h)\r\n"
    (tmp_path / "mine/rule.py").write_text(text, encoding="utf-8")
    for gain in 2, 3:
        (tmp_path / "mine/gain.py").write_text(f"def of(h):\n    return {gain}\n")
        own = ld.solve(ld.Perceptron(rule={"file": "mine/rule.py", "function": "f"}), 2)
        assert own.R.item() == pytest.approx(ld.solve(ld.Perceptron(eta=gain), 2).R.item())


def nan_for_mistakes(h, Q, rho):
    return math.sqrt(h)


def raises(h, Q, rho):
    if h > 1:
        raise ValueError
    return 1.0


def forgets_to_return(h, Q, rho):
    if h < 0:
        return 1.0


def uncompilable(h, Q, rho):
    return stats.norm.cdf(h)


@pytest.mark.parametrize("use", [ld.solve, lambda model, t: ld.simulate(model, t, 50)])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rule": nan_for_mistakes}, r"nan_for_mistakes\(\) gave NaN .* at h = -"),
        ({"rule": raises}, "raised an error"),
        ({"rule": forgets_to_return}, "forgets_to_return"),
        ({"rule": uncompilable}, r"numba cannot compile uncompilable\(\).*line \d+"),
        ({"rule": adatron, "Q0": 0}, "never leaves J = 0"),
    ],
)
def test_an_unusable_rule_gets_a_clear_error(use, values, message):
    with pytest.raises(ValueError, match=message):
        use(ld.Perceptron(**values), 2)


def test_a_singular_or_exploding_rule_gives_no_number():
    with pytest.raises(ld.SolverError, match=r"do not converge|NaN or infinity"):
        ld.solve(ld.Perceptron(rule=lambda h, Q, rho: 1 / (h - 0.3)), 1)
    explosive = ld.Perceptron(rule=lambda h, Q, rho: h)
    with pytest.raises(ld.SolverError, match="beyond what the rule can be given"):
        ld.solve(explosive, 1000)
    with pytest.raises(ld.SolverError, match="range of floating point"):
        ld.simulate(explosive, 1000, 50)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda h: 1.0, "should take h, Q, rho"),
        (margin, "rule.parameters.kappa: is required"),
        ({"function": margin, "parameters": {"kapa": 1}}, "did you mean 'kappa'"),
        ({"file": "nowhere.py", "function": "f"}, "rule.file: cannot read nowhere.py"),
        ({"file": __file__, "function": "margn"}, "did you mean 'margin'"),
    ],
)
def test_a_wrong_description_is_refused_at_once(rule, message):
    with pytest.raises(ValueError, match=message):
        ld.Perceptron(rule=rule)


CELL = """
import math, types, numba
library = types.ModuleType("library")
library.__file__ = "library.py"
def threshold(Q): return KAPPA * math.sqrt(Q)
library.threshold = threshold
jitted = numba.njit(threshold)
def through(Q): return threshold(Q)
def rule(h, Q, rho): return 1.0 if h <= {}(Q) else 0.0
"""


@pytest.mark.parametrize("helper", ["threshold", "through", "library.threshold", "jitted"])
def test_a_helper_is_compiled_with_its_globals_as_they_are_now(helper):
    notebook = {}
    exec(CELL.format(helper), notebook)
    model = ld.Perceptron(rule=notebook["rule"])
    for notebook["KAPPA"], Q in (0.0, 1.235), (3.0, 73.32):
        assert ld.solve(model, 10).Q.item() == pytest.approx(Q, rel=1e-3)
    assert ld.simulate(model, 10, N=10_000).Q.item() == pytest.approx(73.32, rel=0.05)


def test_parameters_may_be_keyword_only_but_must_have_names(tmp_path, monkeypatch):
    def scaled(h, Q, rho, *, gain, offset=0.5):
        return gain + offset

    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.py").write_text("def f(h, Q, rho, *, gain, offset=0.5): return gain + offset")
    for named in {"function": scaled}, {"file": "f.py", "function": "f"}:
        own = ld.Perceptron(rule=named | {"parameters": {"gain": 1.5}})
        assert ld.solve(own, 1).Q.item() == pytest.approx(
            ld.solve(ld.Perceptron(eta=2), 1).Q.item()
        )
    with pytest.raises(ValueError, match="should name all its arguments"):
        ld.Perceptron(rule=lambda h, Q, rho, **more: 1.0)


@pytest.mark.parametrize(
    "rule",
    [
        lambda h, Q, rho: max(0, 1 - Q),
        lambda h, Q, rho: 0.2 if Q < 0.5 else 0.0,
        lambda h, Q, rho: 0.2 if 0.3 < Q < 0.5 else 0.0,
        lambda h, Q, rho: 1e-7,
    ],
    ids=["at once", "later", "for a while", "faintly"],
)
def test_an_aligned_student_leaves_the_teacher_when_its_rule_starts_to_act(rule):
    model, t = ld.Perceptron(rule=rule, R0=1, gamma=0.5), [0.5, 1, 10]
    theory, runs = ld.solve(model, t).E_g, ld.simulate(model, t, N=20_000, runs=16).E_g
    assert theory[-1] > 1e-6
    assert distance(runs, theory, finite_size=10 * theory / 20_000) < CHANCE


def test_the_error_of_a_rule_that_is_still_at_the_start():
    model = ld.Perceptron(rule=lambda h, Q, rho: max(0, 1 - Q), R0=1, gamma=0.5)
    assert ld.solve(model, 10).E_g.item() == pytest.approx(0.178, abs=5e-4)
