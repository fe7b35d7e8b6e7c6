"""A small model for each method in the registry, and a change of model for each key."""

import atexit
import math
import shutil
import tempfile
from pathlib import Path

import numpy as np

import learndyn as ld

TIMED = {"t": [0.5, 1]}
SIMULATED = TIMED | {"N": 200, "runs": 32}

PERCEPTRON = {"rule": "perceptron", "Q0": 0.5, "R0": 0.3}
FIXED_SET = PERCEPTRON | {"alpha": 1}
HEBB = FIXED_SET | {"rule": "hebb"}
OPTIMAL = PERCEPTRON | {"rule": {"name": "optimal", "assumed_flip": 0.1}}
NOISY = {"teacher": {"flip": 0.2}}
OVERFITTING = HEBB | NOISY | {"gamma": 0.5, "eta": 0.2}
COMMITTEE = {"K": 1, "M": 1, "R0": 0.3, "eta": 0.6}
RIDGE = COMMITTEE | {"activation": "linear", "gamma": 0.1}
PAIR = {"K": 2, "M": 2, "eta": 0.6, "perturbation": 0.01}
LEARNER = {"K": 1, "M": 1, "R0": 0.3, "eta": 0.6, "w0": [1], "target": {"formula": "tanh(y1)"}}
LEARNER |= {"loss": {"formula": "(w1*tanh(x1) - label)^2/2"}}
IN_BATCHES = {"alpha": 1, "batch": {"fraction": 0.25}}
SAMPLED = TIMED | {"tolerance": 0.1}
OVERFITS = {"R0": 0.7, "Q0": 0.8, "alpha": 1, "label_noise": 0.5, "batch": {"fraction": 0.25}}
FINITE = TIMED | {"N": 200}
STOPPING = {"t": 6, "tolerance": 0.1}
PLANE = {"across": "R", "up": "Q", "x": [0.2, 0.4], "y": [0.6, 0.9]}

METHODS = {
    ("perceptron", "theory", "hebbian"): (HEBB, TIMED),
    ("perceptron", "theory", "ode"): (PERCEPTRON, TIMED),
    ("perceptron", "theory", "mean-field"): (FIXED_SET, SAMPLED),
    ("perceptron", "theory", "finite-size"): (PERCEPTRON, FINITE),
    ("perceptron", "simulation", "coefficients"): (HEBB, SIMULATED),
    ("perceptron", "simulation", "chain"): (PERCEPTRON, SIMULATED),
    ("perceptron", "simulation", "packed"): (PERCEPTRON, SIMULATED | {"inputs": "binary"}),
    ("perceptron", "simulation", "subspace"): (PERCEPTRON | IN_BATCHES, SIMULATED),
    ("perceptron", "simulation", "literal"): (PERCEPTRON, SIMULATED),
    ("perceptron", "simulation", "noisy-teacher-input"): (PERCEPTRON, SIMULATED),
    ("perceptron", "simulation", "noisy-student-input"): (PERCEPTRON, SIMULATED),
    ("perceptron", "analysis", "noise_levels"): (PERCEPTRON, {}),
    ("perceptron", "analysis", "turning_point"): (OVERFITTING, {}),
    ("perceptron", "analysis", "early_stopping"): (OVERFITTING, {"t": 50}),
    ("perceptron", "analysis", "asymptote"): (PERCEPTRON | {"rule": "hebb"}, TIMED),
    ("perceptron", "analysis", "residual_error"): (PERCEPTRON | NOISY | {"rule": "adatron"}, {}),
    ("perceptron", "analysis", "robustness"): (OPTIMAL, {}),
    ("perceptron", "analysis", "modulation"): (PERCEPTRON, {"u": [-3, -1, 0.3], "rho": 0.5}),
    ("perceptron", "analysis", "finite_size"): ({"Q0": 0}, TIMED | {"N": 10}),
    ("perceptron", "analysis", "offline"): (PERCEPTRON, TIMED),
    ("perceptron", "analysis", "optimal_schedule"): (PERCEPTRON, {"horizon": 1, "pieces": 2}),
    ("perceptron", "analysis", "flow"): (PERCEPTRON | {"rule": "hebb"}, PLANE),
    ("committee", "theory", "ode"): (COMMITTEE, TIMED),
    ("committee", "theory", "quadrature"): (COMMITTEE, TIMED | {"tolerance": 0.003}),
    ("committee", "theory", "finite-size"): (COMMITTEE, FINITE),
    ("committee", "theory", "mean-field"): (COMMITTEE | IN_BATCHES, SAMPLED),
    ("committee", "analysis", "early_stopping"): (COMMITTEE | OVERFITS, STOPPING),
    ("committee", "simulation", "subspace"): (COMMITTEE | IN_BATCHES, SIMULATED),
    ("committee", "simulation", "chain"): (COMMITTEE, SIMULATED),
    ("committee", "simulation", "literal"): (COMMITTEE, SIMULATED),
    ("committee", "analysis", "residual_error"): (COMMITTEE | {"label_noise": 0.3}, {}),
    ("committee", "analysis", "fixed_points"): (COMMITTEE | {"label_noise": 0.3}, {}),
    ("committee", "analysis", "relaxation"): (COMMITTEE, {}),
    ("committee", "analysis", "plateau"): (PAIR, {}),
    ("committee", "analysis", "plateau_length"): (COMMITTEE, {"level": 0.05, "horizon": 50}),
    ("committee", "analysis", "plateau_law"): (PAIR, {}),
    ("committee", "analysis", "cramer_rao"): (COMMITTEE | {"label_noise": 0.3}, TIMED),
    ("committee", "analysis", "offline"): (RIDGE, TIMED),
    ("committee", "analysis", "transfer"): (COMMITTEE, {"x": 0.5}),
    ("committee", "analysis", "flow"): (COMMITTEE, PLANE | {"across": "R[1,1]", "up": "Q[1,1]"}),
    ("committee", "analysis", "optimal_schedule"): (COMMITTEE, {"horizon": 1, "pieces": 2}),
    ("learner", "theory", "quadrature"): (LEARNER, TIMED | {"tolerance": 0.003}),
    ("learner", "theory", "finite-size"): (LEARNER, FINITE),
    ("learner", "theory", "mean-field"): (LEARNER | IN_BATCHES, SAMPLED),
    ("learner", "analysis", "early_stopping"): (LEARNER | OVERFITS, STOPPING),
    ("learner", "simulation", "subspace"): (LEARNER | IN_BATCHES, SIMULATED),
    ("learner", "simulation", "chain"): (LEARNER, SIMULATED),
    ("learner", "simulation", "literal"): (LEARNER, SIMULATED),
    ("learner", "analysis", "optimal_schedule"): (LEARNER, {"horizon": 1, "pieces": 2}),
}  # fmt: skip
"""For each (network, kind, name): the keys of a model, and the options."""


def margin_rule(h, Q, rho):
    return 1.0 if h < 0.5 else 0.0


def soft_sign(y):
    return math.tanh(y)


def steep(x):
    return math.tanh(1.5 * x)


def doubled_loss(output, label):
    return (output - label) ** 2


def squared_distance(x, label):
    return (x[0] - label) ** 2 / 2


STEPS = {"steps": [[0, 0.1], [0.5, 0.4]]}
FALLING = {"initial": 0.8, "timescale": 0.5}
CLUSTERS = {"separation": 1, "alignment": 0.6}
TASKS = {"count": 2}
BANDS = {"values": [1.5, 0.5]}
POWER = {"power": 1, "modes": 2}


MIXTURE = {"means": [[1], [-0.5]]}
LABELLED = MIXTURE | {"labels": [1, -1]}
TOKENS = {"count": 2}
OF_TOKENS = {"target": {"formula": "tanh(y[1,1])"}}
OF_TOKENS |= {"loss": {"formula": "(tanh(x[1,1] + x[1,2]/2) - label)^2/2"}}

_folder = tempfile.mkdtemp()
atexit.register(shutil.rmtree, _folder)
ROWS = {"file": Path(_folder, "rows.npz").as_posix()}
np.savez(ROWS["file"], np.random.default_rng(0).standard_normal((8000, SIMULATED["N"]), np.float32))


def _within(key, values, **change):
    return {key: values}, {key: values | change}


def _in_phase(before=None, **change):
    return before or {}, {"phases": [{"from": 0.5} | change]}


CHANGES = {
    "perceptron": {
        "alpha": ({}, {"alpha": 0.5}),
        "Q0": ({}, {"Q0": 0.8}),
        "R0": ({}, {"R0": 0.5}),
        "eta": ({}, {"eta": 0.4}),
        "gamma": ({}, {"gamma": 0.3}),
        "eta(t)": ({}, {"eta": FALLING}),
        "gamma(t)": ({}, {"gamma": FALLING}),
        "normalise": ({}, {"normalise": True}),
        "drift": ({}, {"drift": 0.3}),
        "order": ({"alpha": 0.5}, {"order": "shuffle"}),
        "batch": ({}, {"batch": 2}),
        "batch.fraction": ({}, {"batch": {"fraction": 0.5}}),
        "rule.name": ({}, {"rule": "cutoff"}),
        "rule.function": ({}, {"rule": margin_rule}),
        "rule.width": _within("rule", {"name": "cutoff"}, width=0.3),
        "rule.overlap": _within("rule", OPTIMAL["rule"], overlap="sqrtQ"),
        "rule.assumed_flip": _within("rule", OPTIMAL["rule"], assumed_flip=0.3),
        "rule.adaptation_rate": _within("rule", OPTIMAL["rule"], adaptation_rate=1),
        "teacher.flip": ({}, {"teacher": {"flip": 0.3}}),
        "teacher.flip(t)": ({}, {"teacher": {"flip": STEPS}}),
        "teacher.sigma": ({}, {"teacher": {"sigma": 1}}),
        "teacher.omega": ({}, {"teacher": {"omega": 0.5}}),
        "teacher.wedge": ({}, {"teacher": {"wedge": 0.6}}),
        "teacher.tau.function": ({}, {"teacher": {"tau": soft_sign}}),
        "clusters.separation": _within("clusters", CLUSTERS, separation=2),
        "clusters.alignment": _within("clusters", CLUSTERS, alignment=0.2),
        "phases.eta": _in_phase(eta=2),
        "phases.gamma": _in_phase(gamma=0.6),
        "phases.rule": _in_phase(rule="cutoff"),
        "phases.teacher": _in_phase(teacher={"flip": 0.4}),
        "phases.drift": _in_phase(drift=0.6),
    },
    "committee": {
        "K": ({}, {"K": 3, "Q0": [[0.5, 0, 0], [0, 0.6, 0], [0, 0, 0.4]]}),
        "M": ({}, {"M": 3}),
        "alpha": ({}, {"alpha": 0.5}),
        "order": ({"alpha": 0.5}, {"order": "shuffle"}),
        "T": ({}, {"T": 1.5}),
        "v": ({}, {"v": 1.3}),
        "Q0": ({}, {"Q0": 0.8}),
        "R0": ({}, {"R0": 0.1}),
        "w0": ({}, {"w0": 0.8}),
        "bias0": ({}, {"bias0": 0.3}),
        "teacher_bias": ({}, {"teacher_bias": 0.3}),
        "perturbation": ({}, {"perturbation": 0.1}),
        "start": ({"R0": 0, "perturbation": 0}, {"start": "random"}),
        "label_noise": ({}, {"label_noise": 0.2}),
        "natural": ({"eta": 0.2}, {"natural": True}),
        "normalise": ({}, {"normalise": True}),
        "drift": ({}, {"drift": 0.01}),
        "batch": ({}, {"batch": 2}),
        "batch.fraction": ({}, {"batch": {"fraction": 0.5}}),
        "activation": ({}, {"activation": "relu"}),
        "activation.hermite": ({}, {"activation": {"hermite": [0, 0.8, 0.1]}}),
        "activation.function": ({}, {"activation": steep}),
        "teacher_activation": ({}, {"teacher_activation": "tanh"}),
        "teacher_activation.hermite": ({}, {"teacher_activation": {"hermite": [0, 0.6, 0.1]}}),
        "teacher_activation.function": ({}, {"teacher_activation": steep}),
        "target.function": ({"M": 1}, {"target": steep}),
        "loss": ({}, {"loss": "logistic"}),
        "loss.function": ({}, {"loss": doubled_loss}),
        "task": ({"tasks": TASKS}, {"task": 2}),
        "tasks.count": _within("tasks", TASKS, count=3),
        "tasks.similarity": ({"tasks": TASKS, "task": 2}, {"tasks": TASKS | {"similarity": 0.5}}),
        "tasks.v": _within("tasks", TASKS, v=1.3),
        "tasks.heads": (
            {"tasks": TASKS | {"similarity": 0.9}, "task": [0.5, 0.5], "eta_w": 0.5},
            {"tasks": TASKS | {"similarity": 0.9, "heads": "separate"}},
        ),
        "spectrum.values": ({}, {"spectrum": BANDS}),
        "spectrum.fractions": _within("spectrum", BANDS, fractions=[1, 3]),
        "spectrum.teacher": _within("spectrum", BANDS, teacher=[1, 3]),
        "spectrum.power": _within("spectrum", POWER, power=2),
        "spectrum.modes": _within("spectrum", POWER, modes=4),
        "spectrum.teacher_power": _within("spectrum", POWER, teacher_power=2),
        "phases.v": _in_phase(v=1.5),
        "phases.label_noise": _in_phase(label_noise=0.8),
        "phases.loss": _in_phase(loss="correlation"),
        "phases.drift": _in_phase(drift=0.6),
        "phases.task": _in_phase({"tasks": TASKS}, task=2),
        "phases.tasks": _in_phase({"tasks": TASKS}, **{"tasks.v": 1.5}),
        "phases.spectrum": _in_phase({"spectrum": BANDS}, **{"spectrum.values": [1, 2]}),
    },
}
"""For each key: keys that it needs, and then keys that change it."""

for _rate in "eta", "gamma", "eta_w", "gamma_w", "eta_bias":
    _needs = {"teacher_bias": 0.3} if _rate == "eta_bias" else {}
    CHANGES["committee"] |= {
        _rate: (_needs, {_rate: 0.02 if "gamma" in _rate else 0.4}),
        f"{_rate}(t)": (_needs, {_rate: FALLING}),
        f"phases.{_rate}": _in_phase(_needs, **{_rate: 1}),
    }

_ONE = {"M": 1, "target": None}
CHANGES["committee"] |= {
    "optimiser.name": ({}, {"optimiser": "sign"}),
    "optimiser.momentum_time": ({}, {"optimiser": {"name": "momentum", "momentum_time": 0.5}}),
    "optimiser.variance_time": _within("optimiser", {"name": "adam"}, variance_time=0.2),
    "dropout": ({}, {"dropout": 0.4}),
    "dropout(t)": ({}, {"dropout": STEPS}),
    "phases.dropout": _in_phase(dropout=0.5),
    "task(t)": ({"tasks": TASKS}, {"task": [FALLING, 0.5]}),
    "mixture.weights(t)": (
        {"M": 1, "mixture": MIXTURE},
        {"mixture": MIXTURE | {"weights": [FALLING, STEPS]}},
    ),
    "spikes": ({}, {"spikes": 1}),
    "test": ({}, {"test": {"label_noise": 0.5}}),
    "mixture.means": ({"M": 1}, {"mixture": MIXTURE}),
    "mixture.weights": ({"M": 1, "mixture": MIXTURE}, {"mixture": MIXTURE | {"weights": [1, 4]}}),
    "mixture.deviations": (
        {"M": 1, "mixture": MIXTURE},
        {"mixture": MIXTURE | {"deviations": [1, 0.5]}},
    ),
    "mixture.labels": (_ONE | {"mixture": {"means": [[1], [-1]]}}, {"mixture": LABELLED}),
    "phases.mixture": _in_phase({"M": 1, "mixture": MIXTURE}, **{"mixture.weights": [1, 9]}),
    "dataset": ({}, {"dataset": ROWS}),
    "dataset.holdout": _within("dataset", ROWS, holdout=0.5),
}
CHANGES["learner"] = {
    key: change
    for key, change in CHANGES["committee"].items()
    if key.removeprefix("phases.").removesuffix("(t)").partition(".")[0] in ld.Learner.model_fields
} | {
    "K": ({}, {"K": 2, "R0": [[0.3], [0.1]]}),
    "M": ({}, {"M": 2}),
    "w0": ({}, {"w0": [0.8]}),
    "loss": (
        {},
        {"loss": "softmax", "K": 2, "R0": [[0.3], [0.1]], "target": {"formula": "1 + (y1 > 0)"}},
    ),
    "loss.function": ({}, {"loss": squared_distance}),
    "phases.loss": _in_phase(loss={"formula": "(x1 - label)^2"}),
    "mixture.labels": ({"mixture": MIXTURE}, {"mixture": LABELLED, "target": None}),
    "gradient.function": ({}, {"gradient": {"formula": "x1 - label"}}),
    "phases.gradient": _in_phase(gradient=[{"formula": "-label"}]),
    "measure": ({}, {"measure": {"wrong": {"formula": "x1*label < 0"}}}),
    "tokens.count": ({}, OF_TOKENS | {"tokens": TOKENS}),
    "tokens.correlation": (
        OF_TOKENS | {"tokens": TOKENS},
        {"tokens": TOKENS | {"correlation": 0.6}},
    ),
}

START = "Q0 R0 perturbation start batch "
LEARNING = "Q0 R0 eta gamma eta(t) gamma(t) normalise "
RULE = "rule.name rule.function rule.width rule.overlap rule.assumed_flip rule.adaptation_rate "

WITHOUT_EFFECT = {
    ("perceptron", "noise_levels"): LEARNING + RULE + "alpha drift",
    ("perceptron", "asymptote"): "Q0 R0 eta",
    ("perceptron", "residual_error"): "Q0 R0 gamma gamma(t) normalise rule.width rule.assumed_flip",
    ("perceptron", "robustness"): "Q0 R0 gamma gamma(t) normalise teacher.flip",
    ("perceptron", "offline"): LEARNING + RULE + " order batch batch.fraction",
    ("perceptron", "optimal_schedule"): "batch eta eta(t)",
    ("perceptron", "flow"): "Q0 R0",
    ("committee", "flow"): "Q0 R0 perturbation batch",
    ("perceptron", "hebbian"): "batch",
    ("perceptron", "ode"): "batch",
    ("perceptron", "coefficients"): "batch",
    ("perceptron", "mean-field"): "batch",
    ("committee", "ode"): "batch",
    ("committee", "quadrature"): "batch dataset.holdout",
    ("learner", "quadrature"): "batch dataset.holdout",
    ("learner", "optimal_schedule"): "eta",
    ("committee", "residual_error"): "Q0 R0 perturbation batch task tasks.count tasks.similarity "
    "tasks.heads spectrum.values spectrum.power spectrum.modes",
    ("committee", "fixed_points"): START,
    ("committee", "relaxation"): START,
    ("committee", "plateau"): START,
    ("committee", "offline"): START + "batch.fraction order",
    ("committee", "plateau_length"): "batch tasks.count",
    ("committee", "plateau_law"): "batch tasks.count",
    ("committee", "cramer_rao"): START + "T natural batch.fraction eta eta(t) gamma gamma(t) "
    "eta_w eta_w(t) gamma_w gamma_w(t)",
    ("committee", "optimal_schedule"): "eta",
}
"""The keys that a method accepts although, by the physics, they leave its case's result as it is.

For example, a fixed point does not depend on the start, nor the theory on a whole batch.
"""

ONLY = {
    ("perceptron", "modulation"): "Q0 rule.name rule.function rule.width rule.assumed_flip",
    ("committee", "transfer"): "activation activation.hermite activation.function",
}
"""The methods that evaluate a single function of the model, with the keys that define it."""

QUADRATURE = (
    "activation activation.hermite activation.function teacher_activation target.function "
    "teacher_activation.hermite teacher_activation.function loss loss.function bias0 teacher_bias "
    "eta_bias eta_bias(t) phases.eta_bias "
)
FUNCTIONS = (
    "activation activation.hermite activation.function teacher_activation.hermite loss.function "
    "teacher_activation.function target.function spectrum.power spectrum.modes spectrum.fractions "
    "spectrum.teacher_power gamma(t) gamma_w(t) eta_w(t) eta_bias(t) phases.gamma phases.gamma_w "
    "phases.eta_w phases.eta_bias "
)
"""Keys that reach a method only through the parts, bands and rates that all methods share."""
SHARED = (
    "K M T Q0 R0 label_noise eta gamma eta(t) perturbation start normalise batch.fraction order "
    "alpha spectrum.values spectrum.teacher mixture.weights mixture.deviations phases.eta "
    "phases.mixture phases.spectrum phases.label_noise mixture.weights(t) spikes test loss "
)
"""Keys for which a learner has the committee's code."""
NO_ESCAPE = "M drift task tasks.similarity tasks.heads gamma gamma_w"
NOT_TRIED = {
    ("learner", "quadrature"): "optimiser.name",
    **{("committee", name): FUNCTIONS for name in ("mean-field", "finite-size", "subspace")},
    **{("learner", name): FUNCTIONS + SHARED for name in ("mean-field", "finite-size", "subspace")},
    ("perceptron", "early_stopping"): RULE + "normalise clusters.separation clusters.alignment "
    "batch batch.fraction",
    ("committee", "early_stopping"): " ".join(CHANGES["committee"].keys() - {"eta", "alpha"}),
    ("learner", "early_stopping"): " ".join(CHANGES["learner"].keys() - {"eta", "alpha"}),
    ("perceptron", "optimal_schedule"): RULE + "teacher.tau.function",
    ("committee", "residual_error"): QUADRATURE,
    ("committee", "fixed_points"): QUADRATURE,
    ("committee", "plateau"): QUADRATURE,
    ("committee", "plateau_length"): "K",
    ("committee", "flow"): "normalise",
    ("committee", "plateau_law"): QUADRATURE + NO_ESCAPE,
    ("committee", "optimal_schedule"): " ".join(
        CHANGES["committee"].keys() - {"eta", "gamma", "drift", "dropout", "label_noise"}
    ),
    ("learner", "optimal_schedule"): " ".join(CHANGES["learner"].keys() - {"eta", "gamma", "w0"}),
}  # fmt: skip
"""The changes after which an analysis takes minutes, or the case has no plateau that ends.

These analyses pass the model to a solver, which is tried with every key. The first six methods are
spared keys that would take time and reach no code of their own.
"""
