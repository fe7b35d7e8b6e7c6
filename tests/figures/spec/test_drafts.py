"""Which sizes a draft keeps, and how it shows them."""

import pytest
import xarray as xr
from matplotlib.figure import Figure

from learndyn.figures.spec.project import Project
from learndyn.pipeline.jobs.render import _mark_as_draft
from learndyn.pipeline.planning.plan import plan


@pytest.mark.parametrize(
    ("curves", "sizes"),
    [
        ("{simulation: {N: 1000}}, {simulation.N: 100000}", [1000, 100_000]),
        ("{label: small}, {label: large, sweep: {N: 100000}}", [2000, 100_000]),
        ("{model.eta: 1}, {model.eta: 2}", [500, 500]),
    ],
)
def test_a_draft_keeps_N_if_the_panel_compares_several_values(empty, curves, sizes):
    start = "time: [1]\ntheory: null\nsimulation: {N: 2000}\n"
    empty.figure("main", start + f"panels: [{{plot: curves, curves: [{curves}]}}]")
    assert [run.request.options.N for run in plan(Project(), "draft/main").runs.values()] == sizes


@pytest.mark.parametrize("size", [(3.4, 2.6), (10, 2.6)])
def test_the_note_of_a_draft_s_sizes_fits_on_the_page(size):
    figure = Figure(figsize=size)
    _mark_as_draft(figure, {N: xr.Dataset(attrs={"N": N}) for N in (1000, 100_000)})
    figure.draw_without_rendering()
    note = figure.texts[-1]
    assert note.get_text() == "simulated at N = 1000 to 100000"
    assert figure.bbox.count_contains(note.get_window_extent().corners()) == 4
