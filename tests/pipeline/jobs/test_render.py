"""The warnings and the stored runs of a rendered figure."""

import warnings

import numpy as np
import pytest
from scipy import integrate

from learndyn.figures.spec.project import Project
from learndyn.pipeline.cache import storage
from learndyn.pipeline.jobs import disagreement
from learndyn.pipeline.jobs.compute import compute
from learndyn.pipeline.jobs.render import render
from learndyn.pipeline.planning.plan import plan
from learndyn.theory.exact import hebbian


@pytest.fixture
def computed(empty):
    def runs_of(text):
        empty.figure("main", text)
        found = plan(Project(), "main")
        return found.recipe, {
            key: compute(run.request, run.recipe, 1) for key, run in found.runs.items()
        }

    return runs_of


def test_a_scan_warns_of_rounded_times_and_rounded_alpha(computed):
    text = "time: {stop: 0.25}\nsimulation: {runs: 1}\nmodel: {alpha: 0.4}\n"
    said = render(*computed(text + "panels: [{plot: scan, vary: {N: [2, 6, 100]}}]")).warnings
    assert said == [
        "alpha = 0.4 is simulated as 0.333333, the nearest whole set at N = 6",
        "alpha = 0.4 is simulated as 0.5, the nearest whole set at N = 2",
        "t = 0.25 is measured at t = 0, the nearest step at N = 2",
        "t = 0.25 is measured at t = 0.333333, the nearest step at N = 6",
    ]


def test_every_kind_of_warning_about_a_result_is_recorded_and_shown(computed, monkeypatch):
    usual = hebbian.run

    def run(model, options):
        integrate.quad(lambda x: np.sin(1 / x) / x, 0, 1, limit=2)
        np.exp(np.float64(1000))
        warnings.warn("old", DeprecationWarning, stacklevel=1)
        return usual(model, options)

    run.__annotations__ = usual.__annotations__
    monkeypatch.setattr(hebbian, "run", run)
    recipe, runs = computed("time: [1]\npanels: [{plot: curves}]")
    ((_, record),) = runs.values()
    kinds = [line.partition(":")[0] for line in record["warnings"]]
    assert kinds == ["IntegrationWarning", "RuntimeWarning"]
    assert render(recipe, runs).warnings == record["warnings"]


PLATEAU = "network: committee\ntime: [50, 150]\nsimulation: {N: 300, runs: 64}\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "model: {K: 1, M: 1, activation: linear, eta: 1}\nnetwork: committee\ntime: [8]\n"
            "simulation: {N: 4, runs: 2000}\npanels: [{plot: curves}]",
            "N = 4 may be too small",
        ),
        (
            PLATEAU + "model: {K: 2, M: 2, eta: 1.5, perturbation: 1e-8}\npanels: [{plot: curves}]",
            "the start is nearly symmetric",
        ),
        (
            PLATEAU + "model: {K: 2, M: 2, eta: 1.5, perturbation: 1e-2}\npanels: [{plot: matrix}]",
            "set match: true",
        ),
    ],
    ids=["finite N", "symmetric", "match"],
)
@pytest.mark.slow
def test_a_gap_is_warned_of_with_its_likely_cause(computed, text, cause):
    drawing = render(*computed(text))
    assert drawing.record["agreement"]["verdict"] == "disagree"
    assert drawing.warnings == [disagreement.describe(drawing.record["agreement"])]
    assert cause in drawing.warnings[0]


def test_a_run_is_compressed_netcdf_4_with_equal_bytes_and_room_for_large_values(computed):
    text = "time: {stop: 1e-6, points: 2000}\nsimulation: {N: 3e9}\npanels: [{plot: curves}]"
    for dataset, record in computed(text)[1].values():
        data = storage.to_bytes(dataset, record)
        assert data.startswith(b"\x89HDF")
        assert data == storage.to_bytes(dataset.copy(deep=True), record)
        stored = storage.from_bytes(data)
        assert stored.E_g.encoding["zlib"]
        assert stored.E_g.long_name == "generalisation error"
        assert stored.attrs.get("N", 3e9) == 3e9
        assert storage.damage(stored, record) is None
