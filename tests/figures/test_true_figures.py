"""A figure shows what its labels say, and warns where it cannot."""

import warnings

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from scipy import integrate

from learndyn.figures.layout import Layout
from learndyn.figures.plots.figure import draw
from learndyn.figures.spec.project import Project
from learndyn.pipeline.cache import storage
from learndyn.pipeline.jobs import disagreement
from learndyn.pipeline.jobs.compute import compute
from learndyn.pipeline.jobs.render import _mark_as_draft, render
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


def test_a_scan_warns_of_markers_at_other_times_and_other_loads(computed):
    text = "time: {stop: 0.25}\nsimulation: {runs: 1}\nmodel: {alpha: 0.4}\n"
    said = render(*computed(text + "panels: [{plot: scan, vary: {N: [2, 6, 100]}}]")).warnings
    assert said == [
        "alpha = 0.4 is simulated as 0.333333, the nearest whole set at N = 6",
        "alpha = 0.4 is simulated as 0.5, the nearest whole set at N = 2",
        "t = 0.25 is measured at t = 0, the nearest step at N = 2",
        "t = 0.25 is measured at t = 0.333333, the nearest step at N = 6",
    ]


def test_a_map_s_cells_are_even_on_log_axes(computed):
    grid = "{start: 0.01, stop: 100, points: 5, spacing: log}"
    panel = f"plot: map, across: {{alpha: {grid}}}, up: {{eta: {grid}}}, xscale: log, yscale: log"
    recipe, runs = computed(f"time: [1]\npanels: [{{{panel}}}]")
    figure, _ = draw(Layout.parse(recipe["layout"]), {key: run for key, (run, _) in runs.items()})
    corners = np.log10(figure.axes[0].collections[0].get_coordinates())
    np.testing.assert_allclose([corners[0, :, 0], corners[:, 0, 1]], [np.arange(-2.5, 3)] * 2)


@pytest.mark.parametrize(
    ("curves", "sizes"),
    [
        ("{simulation: {N: 1000}}, {simulation.N: 100000}", [1000, 100_000]),
        ("{label: small}, {label: large, sweep: {N: 100000}}", [2000, 100_000]),
        ("{model.eta: 1}, {model.eta: 2}", [500, 500]),
    ],
)
def test_a_draft_keeps_sizes_that_set_curves_apart(empty, curves, sizes):
    start = "time: [1]\ntheory: null\nsimulation: {N: 2000}\n"
    empty.figure("main", start + f"panels: [{{plot: curves, curves: [{curves}]}}]")
    assert [run.request.options.N for run in plan(Project(), "draft/main").runs.values()] == sizes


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


COMMITTEE = "network: committee\ntime: [50, 150]\nsimulation: {N: 300, runs: 64}\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "model: {K: 1, M: 1, activation: linear, eta: 1}\nnetwork: committee\ntime: [8]\n"
            "simulation: {N: 4, runs: 2000}\npanels: [{plot: curves}]",
            "N = 4 may be too small",
        ),
        (
            COMMITTEE
            + "model: {K: 2, M: 2, eta: 1.5, perturbation: 1e-8}\npanels: [{plot: curves}]",
            "the start is nearly symmetric",
        ),
        (
            COMMITTEE
            + "model: {K: 2, M: 2, eta: 1.5, perturbation: 1e-2}\npanels: [{plot: matrix}]",
            "set match: true",
        ),
    ],
    ids=["finite N", "symmetric", "match"],
)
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


@pytest.mark.parametrize("size", [(3.4, 2.6), (10, 2.6)])
def test_a_draft_s_true_sizes_stand_within_the_page(size):
    figure = Figure(figsize=size)
    _mark_as_draft(figure, {N: xr.Dataset(attrs={"N": N}) for N in (1000, 100_000)})
    figure.draw_without_rendering()
    note = figure.texts[-1]
    assert note.get_text() == "simulated at N = 1000 to 100000"
    assert figure.bbox.count_contains(note.get_window_extent().corners()) == 4
