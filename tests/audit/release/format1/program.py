"""A user's program, written against the release of format 1: it calls every public name.

Run it in a project where the figure `sample` is built. It prints its numbers as JSON.
"""

import json
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import learndyn as ld


def margin(h, Q, rho, kappa=0.0):
    return 1.0 if h <= kappa * math.sqrt(Q) else 0.0


t, x = [0.5, 2], [-1, 0, 1]
hebb = ld.Perceptron(rule="hebb", alpha=0.5, eta=1, gamma=0.5, Q0=1, R0=0, teacher={"flip": 0.2})
lazy = ld.Perceptron(rule="perceptron", alpha=2, teacher={"sigma": 0.5})
early = ld.Perceptron(alpha=1, eta=0.5, R0=0.6, teacher={"flip": 0.2})
rich = ld.Perceptron(
    rule={"name": "cutoff", "width": 2},
    eta={"initial": 1, "timescale": 5, "power": 0.5},
    normalise=True,
    R0=0.2,
    teacher={"flip": {"steps": [[0, 0.1], [1, 0.2]]}, "omega": 0.9, "wedge": 0.1},
)
clustered = ld.Perceptron(rule="adatron", clusters={"separation": 1, "alignment": 0.5})
optimal = ld.Perceptron(rule={"name": "optimal", "assumed_flip": 0.1}, R0=0.8)
adaptive = ld.Perceptron(
    rule={"name": "optimal", "assumed_flip": 0.3, "adaptation_rate": 1, "overlap": "sqrtQ"}, Q0=0.1
)
own = ld.Perceptron(rule={"function": margin, "parameters": {"kappa": 0.3}})
filed = ld.Perceptron(rule={"file": "rules/margin.py", "function": "margin"})
pair = ld.Committee(K=2, M=2, eta=1.5, Q0=0.5, R0=0, perturbation=0.01)
full = ld.Committee(
    T=[[1, 0.2], [0.2, 1]],
    v=[1, 0.5],
    w0=[0.8, 0.6, 0.4],
    eta={"initial": 0.5, "timescale": 10},
    eta_w="eta",
    gamma=0.01,
    gamma_w=0.01,
    label_noise=0.1,
    perturbation=0.2,
)
random = ld.Committee(K=2, M=2, start="random", activation="relu", eta=0.5)
steered = ld.Committee(K=2, M=2, natural=True, eta=0.1, perturbation=0.3, label_noise=0.1)
local = ld.Committee(K=2, M=2, eta="local", perturbation=0.3, label_noise=0.1)
linear = ld.Committee(K=1, M=1, activation="linear", eta=0.2, alpha=3)

results = {
    "solve hebbian": ld.solve(hebb, t, x, [0.5], method="hebbian", limits={"memory_gb": 4}),
    "solve mean-field": ld.solve(lazy, t, tolerance=0.05, seed=1),
    "simulate coefficients": ld.simulate(hebb, t, 60, 2, 1, x=x, threads=1, limits={"runs": 9}),
    "simulate packed": ld.simulate(lazy, t, N=60, runs=2, seed=1, inputs="binary"),
    "solve from_run": ld.solve(random, t, from_run=1, N=60, seed=2, match=True),
    "simulate random": ld.simulate(random, t, N=60, runs=2, seed=2, match=True),
    "simulate level": ld.simulate(pair, 200, N=60, level=0.01),
    "simulate committee literal": ld.simulate(full, t, N=60, method="literal", inputs="binary"),
    "simulate committee restricted": ld.simulate(linear, t, N=60),
    "noise_levels": ld.noise_levels(lazy),
    "turning_point": ld.turning_point(early, horizon=100),
    "early_stopping": ld.early_stopping(early, 10, tolerance=None, seed=None, limits={}),
    "asymptote": ld.asymptote(ld.Perceptron(rule="perceptron"), t=t),
    "residual_error": ld.residual_error(ld.Perceptron(rule="adatron", teacher={"flip": 0.1})),
    "robustness": ld.robustness(optimal),
    "modulation": ld.modulation(optimal, u=x, rho=0.7),
    "finite_size": ld.finite_size(ld.Perceptron(Q0=0), t, N=10),
    "offline": ld.offline(ld.Perceptron(), t, student="gibbs"),
    "fixed_points": ld.fixed_points(ld.Committee(K=1, M=1)),
    "relaxation": ld.relaxation(pair),
    "plateau": ld.plateau(pair, students="distinct"),
    "plateau_length": ld.plateau_length(pair, level=0.01, horizon=1e3),
}
for name in "rich", "clustered", "adaptive", "own", "filed", "full", "steered", "local":
    results[f"solve {name}"] = ld.solve(globals()[name], t)
    results[f"simulate {name}"] = ld.simulate(globals()[name], t, N=60, runs=2)
for method in "literal", "noisy-teacher-input", "noisy-student-input":
    results[f"simulate {method}"] = ld.simulate(lazy, t, N=60, runs=2, method=method)
for place, dataset in ld.load_runs("sample", project=".").items():
    results[f"load_runs {', '.join(place)}"] = dataset

numbers = {
    name: {variable: values.values.tolist() for variable, values in dataset.variables.items()}
    for name, dataset in results.items()
}
axes = ld.plot(results["solve hebbian"], show=["E_g", "E_tr"], ax=Figure().subplots(), color="red")
numbers["plot"] = {"lines": np.array([line.get_ydata() for line in axes.lines]).tolist()}
numbers["snakefile"] = {"exists": Path(ld.snakefile()).is_file()}
for error, call in (
    (ld.InputError, lambda: ld.Perceptron(alpha=-1)),
    (ld.SolverError, lambda: ld.solve(ld.Committee(K=1, M=1, activation="linear", eta=9), 50)),
):
    try:
        call()
    except error as caught:
        numbers[error.__name__] = {"is a ValueError": isinstance(caught, ValueError)}
print(json.dumps(numbers))
