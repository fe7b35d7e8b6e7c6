"""The keys of a `Learner` and of structured inputs, and the errors that bad ones get."""

import math

import numpy as np
import pytest

import learndyn as ld
from learndyn.models.learner import FieldFunction
from learndyn.numerics.compiling.pointers import compile_user_function

LOSS = {"loss": {"formula": "x1^2"}}
LABELLED = {"loss": {"formula": "(x1 - label)^2"}}
MEANS = {"means": [[1, 0], [0, 1]]}
CLASSES = {"loss": "softmax", "mixture": MEANS | {"labels": [1, 2]}}


def test_the_sizes_follow_from_the_other_keys():
    sizes = [
        (model.K, model.M)
        for model in (
            ld.Learner(loss={"formula": "x2*y3 + Q[3,1]"}),
            ld.Learner(**LOSS),
            ld.Learner(**CLASSES),
            ld.Learner(**LOSS, spikes=[1, 2, 0]),
            ld.Committee(K=1, mixture=MEANS),
        )
    ]
    assert sizes == [(3, 3), (1, 0), (2, 2), (1, 3), (1, 2)]


def test_equal_models_have_one_description():
    one = ld.Learner(**CLASSES, spikes=[2, 2], test={"mixture": {"weights": ["1e0", 2]}})
    other = ld.Learner(**CLASSES, K=2, spikes=2, test={"mixture.weights": np.array([1, 2])})
    assert one.describe() == other.describe() == ld.Learner.parse(one.describe()).describe()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"loss": {"formula": "z1*x1"}},
            r"^loss.formula: .*unknown name 'z1'.* x1, y1, w1, Q\[1,1\]",
        ),
        ({"loss": {"formula": "x3"}, "K": 2}, "^loss.formula: uses x3, but K = 2"),
        ({"loss": {"formula": "x1*R[1,2]"}, "M": 1}, r"^loss.formula: uses R\[1,2\], but M = 1"),
        ({"loss": {"formula": "x1*w2"}, "w0": [1]}, "^loss.formula: uses w2, but w0 has 1 entr"),
        ({"loss": {"formula": "x[1,3]"}, "tokens": {"count": 2}}, "but an example has 2 tokens"),
        (LOSS | {"tokens": {"count": 2}}, r"uses x1, but with tokens a field is x\[1,l\]"),
        ({"loss": lambda x, z: 0.0, "K": 1}, "^loss.function: takes z, which is none of"),
        ({"loss": lambda y: 0.0, "K": 1}, "^loss.function: takes y, but M = 0"),
        ({"loss": "x1^2"}, "^loss: should be softmax, or a function"),
        (LABELLED, "^loss.formula: uses label, which needs target"),
        (LOSS | {"target": {"formula": "y1"}}, "^target: has no effect, since no function reads"),
        (
            LOSS | {"mixture": {"means": [[1, 0], [1]]}},
            r"^mixture.means\[2\]: should have M = 2 numbers",
        ),
        (LOSS | {"mixture": MEANS, "M": 3}, r"^mixture.means\[1\]: should have M = 3 numbers"),
        (LOSS | {"mixture": {"means": [1, -1]}}, r"^mixture.means\[1\]: should be a list of M"),
        (LOSS | {"mixture": {"means": [[[1], [2]]]}}, "has 2 rows, but an example has 1 token"),
        (LOSS | {"mixture": MEANS | {"weights": [1]}}, "^mixture.weights: has 1 entries for 2"),
        (LOSS | {"mixture": MEANS | {"deviations": 0}}, "^mixture.deviations: should be greater"),
        (
            CLASSES | {"mixture": MEANS | {"labels": [0, 1]}},
            "^mixture.labels: has 0, but the classes",
        ),
        (CLASSES | {"mixture": MEANS | {"labels": [1, 3]}, "K": 2}, "has 3, but the classes"),
        (CLASSES | {"label_noise": 0.1}, "^label_noise: cannot be combined with the loss softmax"),
        (CLASSES | {"target": {"formula": "y1"}}, "^target: has no effect, since each cluster"),
        (
            CLASSES | {"phases": [{"from": 1, "mixture.means": [[1, 1], [0, 1]]}]},
            "cannot change in a phase",
        ),
        (CLASSES | {"phases": [{"from": 1, "mixture.labels": [2, 1]}], "alpha": 2}, "drawn once"),
        (CLASSES | {"test": {"eta": 2}}, "^test.eta: has no effect on how the errors are measured"),
        (CLASSES | {"test": {"mixture.weights": [1]}}, "^test.mixture.weights: has 1 entries"),
        (CLASSES | {"test": {"Q0": 1}}, "^test.Q0: cannot change in test"),
        (LOSS | {"spikes": [-1]}, "^spikes: cannot be negative"),
        (LOSS | {"spikes": 1}, "^spikes: needs fixed vectors, and M is 0"),
        (LOSS | {"K": 2, "gradient": [{"formula": "x1"}]}, "^gradient: should be a list of K = 2"),
        (
            LOSS | {"gradient": [1], "w0": [1], "eta_w": 1},
            "^eta_w: cannot be combined with gradient",
        ),
        (LOSS | {"eta_w": 1}, "^eta_w: needs trained scalars"),
        (LOSS | {"measure": {"E_g": LOSS["loss"]}}, "^measure.E_g: this name is taken"),
        (
            {"loss": {"formula": "x[1,1]"}, "tokens": {"count": 3, "correlation": -0.6}},
            "^tokens.correlation: no 3",
        ),
        (LOSS | {"drift": 0.1}, "^drift: unknown key"),
    ],
)
def test_a_bad_learner_is_refused_by_key(keys, words):
    with pytest.raises(ld.InputError, match=words):
        ld.Learner(**keys)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"drift": 0.1}, "^drift: cannot be combined with mixture"),
        ({"tasks": {"count": 2}}, "^tasks: cannot be combined with mixture"),
        ({"natural": True}, "^mixture: is not covered by natural gradient"),
        ({"mixture": MEANS | {"labels": [1, -1]}, "v": 2}, "^v: has no effect"),
    ],
)
def test_a_committee_refuses_what_clusters_do_not_combine_with(keys, words):
    with pytest.raises(ld.InputError, match=words):
        ld.Committee(**{"K": 1, "mixture": MEANS} | keys)


def test_the_analyses_of_fixed_points_refuse_clusters():
    with pytest.raises(ld.InputError, match="does not cover mixture"):
        ld.residual_error(ld.Committee(K=1, mixture=MEANS))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"loss": {"formula": "sqrt(x1)"}}, "^loss: .* gives NaN, or fails, at x1 = -"),
        ({"loss": lambda x: x[5], "K": 1}, "^loss: .* gives NaN, or fails"),
        ({"loss": {"formula": "1/x1"}}, "^loss: .* has a pole at x1 = 0"),
        ({"loss": {"formula": "exp(x1^2)"}, "Q0": 1}, "^loss: .* grows too fast"),
        (
            {"loss": {"formula": "x1^2/Q[1,1] + 1/Q[1,1]"}, "Q0": 0},
            "^loss: .* is infinite at the start",
        ),
        (
            {"loss": {"formula": "x1^2 + 1e6*exp(-1e12*(x1 - 1)^2)"}},
            "^loss: .* too narrow .* x1 = 1",
        ),
        (
            {"loss": "softmax", "K": 2, "target": {"formula": "sign(y1)"}},
            "^target: .* the label -1 .* 1 to K = 2",
        ),
        (LOSS | {"measure": {"a": {"formula": "log(x1)"}}}, "^measure.a: .* gives NaN"),
        (LOSS | {"measure": {"a": {"formula": "1/(x1 - 1)"}}}, "^measure.a: .* has a pole"),
        (LOSS | {"gradient": [{"formula": "sqrt(x1)"}]}, r"^gradient\[1\]: .* gives NaN"),
        (
            LOSS | {"K": 2, "gradient": lambda x: x[:1]},
            r"^gradient: .* shape of x, \(2,\), not \(1,\)",
        ),
    ],
)
@pytest.mark.slow
def test_a_function_without_a_mean_is_named_before_any_training(keys, words):
    model = ld.Learner(**keys)
    for compute in lambda: ld.solve(model, 1e3), lambda: ld.simulate(model, 1e3, 10**6):
        with pytest.raises(ld.InputError, match=words):
            compute()


def test_a_formula_is_differentiated_exactly_in_every_argument():
    text = "x1*sin(x2)/w1 + max(x1, Q[1,2], 0)^2 + (log(x2) if x2 > 0 else x2*y1)"
    function = compile_user_function(FieldFunction(formula=text), "loss", varied=4)
    assert function.arguments == ("x1", "x2", "w1", "Q[1,2]", "y1")
    x1, x2, w, Q, y = point = np.array([0.3, -0.7, 1.5, 0.9, 2.0])
    expected = [math.sin(x2) / w, x1 * math.cos(x2) / w + y, -x1 * math.sin(x2) / w**2, 2 * Q]
    np.testing.assert_allclose(
        function._all_slopes(point[:, None], True)[1].ravel(), expected, 1e-15
    )
