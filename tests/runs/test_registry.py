"""A method refuses every key of a model that it does not declare."""

import json
from pathlib import Path

import pytest
import xarray as xr

import learndyn as ld
from learndyn.models.limits import Limits
from learndyn.models.teacher import Teacher
from learndyn.runs.registry import lookup

RUNS = sorted((Path(__file__).parents[1] / "audit/release/format1/stored/runs").glob("*.nc"))
ADMITTED = [json.loads(xr.load_dataset(path).attrs["learndyn"])["request"] for path in RUNS]
NOISY = {"K": 1, "M": 1, "label_noise": 0.1}
ADMITTED += [
    dict(zip(("network", "kind", "method", "model", "options"), case, strict=True))
    for case in (
        ("committee", "theory", "quadrature", NOISY, {"t": [1]}),
        ("committee", "analysis", "residual_error", NOISY, {}),
        ("committee", "analysis", "optimal_schedule", NOISY, {"horizon": 1}),
        ("perceptron", "analysis", "optimal_schedule", {"teacher": {}}, {"horizon": 1}),
    )
]


class LaterTeacher(Teacher):
    lapses: float = 0


class LaterPerceptron(ld.Perceptron):
    momentum: float = 0
    teacher: LaterTeacher = LaterTeacher()


class LaterCommittee(ld.Committee):
    momentum: float = 0


def admit(request, **changes):
    later = LaterPerceptron if request["network"] == "perceptron" else LaterCommittee
    model, options = later(**request["model"] | changes), request["options"]
    if request["kind"] == "analysis":
        return lookup.analysis(model, request["method"], options, Limits())
    build = lookup.theory if request["kind"] == "theory" else lookup.simulation
    return build(model, options | {"method": request["method"]}, Limits())


def test_the_cases_below_are_all_the_methods():
    offered = {
        (name, kind, method)
        for name in lookup.NETWORKS
        for kind, methods in (
            ("theory", lookup.network(name).solvers),
            ("simulation", lookup.network(name).simulators),
            ("analysis", lookup.analyses(name)),
        )
        for method in methods
    }
    assert {(each["network"], each["kind"], each["method"]) for each in ADMITTED} == offered


@pytest.mark.parametrize("case", ADMITTED, ids=lambda case: f"{case['network']}-{case['method']}")
def test_a_new_key_is_refused_by_name_unless_it_is_at_its_default(case):
    assert admit(case, momentum=0).method == case["method"]
    with pytest.raises(ValueError, match=f"'{case['method']}' does not apply: .* cover momentum$"):
        admit(case, momentum=0.9)
    if case["network"] == "perceptron":
        with pytest.raises(ValueError, match=r"it does not cover teacher\.lapses$"):
            admit(case, teacher=case["model"]["teacher"] | {"lapses": 0.1})


def test_no_method_is_picked_for_a_new_key():
    with pytest.raises(ValueError, match=r"no simulator covers this model .* cover momentum"):
        ld.simulate(LaterPerceptron(momentum=0.9), 1, N=10)
    with pytest.raises(ValueError, match=r"no theory covers this model.* cover momentum"):
        ld.solve(LaterCommittee(K=1, M=1, momentum=0.9), 1)


def test_a_schedule_counts_only_if_it_changes():
    assert ld.residual_error(ld.Perceptron(rule="adatron", eta={"initial": 1, "power": 0})).E_g == 0
    with pytest.raises(ValueError, match=r"does not cover a schedule of eta or clusters$"):
        ld.residual_error(
            ld.Perceptron(eta={"initial": 1}, clusters={"separation": 1, "alignment": 0})
        )
