"""A user's function is compiled again if, and as far as possible only if, what it reads changes."""

import sys
from types import ModuleType

import numba.core.event
import numpy as np
import pytest

import learndyn as ld
from learndyn import usercode
from learndyn.numerics.compiling.pointers import compile_user_function
from learndyn.numerics.compiling.snapshots import snapshot
from learndyn.numerics.compiling.user_functions import compile_function

START = "import collections, enum, math, types, numba, numpy as np\n"
HELPER = "\ndef f(x): return g(x)"
CHANGES = {
    "its code": ("def f(x): return 1.0", "f.__code__ = (lambda x: 2.0).__code__"),
    "a global": ("A = 1\ndef f(x): return A", "A = 2"),
    "the sign of zero": ("A = 0.0\ndef f(x): return 1.5 - math.copysign(0.5, A)", "A = -0.0"),
    "a NumPy scalar": ("A = np.float32(1)\ndef f(x): return A", "A = np.float32(2)"),
    "a string": ("A = 'a'\ndef f(x): return len(A)", "A = 'ab'"),
    "a global in a nested function": ("A = 1\ndef f(x): return (lambda: A)()", "A = 2"),
    "a shadowed builtin": ("def f(x): return abs(x)", "def abs(x): return 2.0"),
    "a library's function": ("g = math.sqrt" + HELPER, "def g(x): return 2.0"),
    "a closure": (
        "f = (lambda a: lambda x: a)(1.0)",
        "f.__closure__[0].cell_contents = 2.0",
    ),
    "a default": ("def f(x, a=1.0): return a", "f.__defaults__ = (2.0,)"),
    "a helper": ("def g(x): return 1.0" + HELPER, "def g(x): return 2.0"),
    "a helper's default": ("def g(x, a=1.0): return a" + HELPER, "g.__defaults__ = (2.0,)"),
    "a helper's global": ("A = 1\ndef g(x): return A" + HELPER, "A = 2"),
    "a compiled helper's global": ("A = 1\n@numba.njit\ndef g(x): return A" + HELPER, "A = 2"),
    "a helper's signature": (
        "g = numba.njit('i8(f8)')(lambda x: 1.5)\ndef f(x): return 2*g(x) - 1",
        "g = numba.njit('f8(f8)')(g.py_func)",
    ),
    "a recursive helper's global": (
        "A = 1.0\ndef g(x): return A if x < 0 else g(x - 1)" + HELPER,
        "A = 2.0",
    ),
    "an array's entry": ("A = np.ones(3)\ndef f(x): return A[1]", "A[1] = 2"),
    "an array's shape": ("A = np.ones((1, 2))\ndef f(x): return len(A)", "A = A.reshape(2, 1)"),
    "an array in a tuple": ("A = (np.ones(3), 1)\ndef f(x): return A[0][1]", "A[0][1] = 2"),
    "a named tuple": (
        "A = collections.namedtuple('T', 'a b')(1, 2)\ndef f(x): return A.a",
        "A = collections.namedtuple('T', 'b a')(1, 2)",
    ),
    "a module's attribute": ("mine.A = 1\ndef f(x): return mine.A", "mine.A = 2"),
    "a module's helper": (
        "exec('A = 1\\ndef g(x): return A', vars(mine))\ndef f(x): return mine.g(x)",
        "mine.A = 2",
    ),
}
IN_DOUBT = {
    "an enumeration": (
        "E = enum.Enum('E', {'a': 1})\ndef f(x): return E.a.value",
        "E = enum.Enum('E', {'a': 2})",
    ),
    "a module without a file": (
        "m = types.ModuleType('m'); m.A = 1\ndef f(x): return m.A",
        "m.A = 2",
    ),
}


def defined(code):
    scope = {"__name__": __name__, "mine": ModuleType("mine")}
    scope["mine"].__file__ = "mine.py"
    exec(START + code, scope)
    return scope


def compiled(function):
    usercode.clear_cache()  # as each call of solve or simulate does
    return compile_function(ld.Committee(K=1, M=1, activation=function).activation)


def value(function):
    call, constants = compiled(function)
    return call((1.0,), (*constants, 0.0))


@pytest.mark.parametrize("kind", CHANGES | IN_DOUBT)
def test_each_kind_of_change_is_noticed(kind):
    code, change = (CHANGES | IN_DOUBT)[kind]
    scope = defined(code)
    assert value(scope["f"]) == 1
    assert (compiled(scope["f"]).call is compiled(scope["f"]).call) == (kind in CHANGES)
    exec(change, scope)
    assert value(scope["f"]) == 2


def test_what_is_known_of_a_function_s_shape_is_reused_only_for_the_same_code_and_parameters():
    scope = defined("A = 1\ndef f(x, a): return A*a*x")

    def function(a):
        usercode.clear_cache()
        given = {"function": scope["f"], "parameters": {"a": a}}
        return compile_user_function(ld.Committee(K=1, M=1, activation=given).activation)

    first = function(1)
    assert {first} == {function(1)}
    assert first != function(2)
    scope["A"] = 2
    assert first != function(1)


def test_a_library_s_attribute_counts(monkeypatch):
    function = defined("def f(x): return np.pi")["f"]
    before = snapshot(function)
    monkeypatch.setattr(sys.modules["numpy"], "pi", 3.0)
    assert snapshot(function) != before


def test_an_equal_definition_and_an_unrelated_global_change_nothing():
    code = "A = np.ones(3)\nB = {}\ndef f(x): return np.sum(A)*math.tanh(float(max(x, np.nan)))"
    assert snapshot(defined(code.format(1))["f"]) == snapshot(defined(code.format(2))["f"])


@pytest.mark.parametrize("array", ["np.ones(200_000)", "np.ones(6)[::2]"])
def test_code_that_holds_an_array_s_address_is_not_reused_for_an_equal_array(array):
    scope = defined(f"A = {array}\ndef f(x): return A[1]")
    assert value(scope["f"]) == 1
    exec(f"old, A = A, {array}\nold[1] = 2", scope)
    assert value(scope["f"]) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "code"),
    [
        (lambda f: ld.Perceptron(rule=f), "def f(h, Q, rho): return A"),
        (lambda f: ld.Committee(K=1, M=1, activation=f), "def f(x): return A*math.tanh(x)"),
        (lambda f: ld.Learner(K=1, M=1, loss=f), "def f(x, y): return A*(x[0] - y[0])**2"),
    ],
    ids=["rule", "activation", "loss"],
)
def test_a_second_simulation_compiles_nothing_until_a_global_changes(model, code):
    scope = defined(f"A = 0.5\n{code}")

    def simulated():
        return ld.simulate(model(scope["f"]), [1], N=50, threads=1).Q.values

    first = simulated()
    with numba.core.event.install_recorder("numba:run_pass") as passes:
        assert np.array_equal(simulated(), first)
    assert not passes.buffer
    scope["A"] = 0.25
    assert not np.array_equal(simulated(), first)
