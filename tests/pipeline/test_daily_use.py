"""Drafts, overrides, custom panels, ``learndyn list`` and ``init``, and loading runs in Python."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import learndyn as ld
from learndyn.audit.verdicts import audit
from sandbox import Sandbox

FILE = "config/figures/main.yaml"
PLOT = {"draw": 1, "publish": 1}


@pytest.mark.slow
def test_a_draft_is_small_and_marked_and_does_not_change_the_full_figure(built):
    before = built.published()
    built.edit(FILE, "N: 100, runs: 2", "N: 9000, runs: 50")
    assert built.build("some", "--config", "draft=true").counts == {"simulation": 2, **PLOT}
    assert built.build("figures/draft/main.pdf").counts == {}
    assert built.published() == before
    finding = audit(built.root / "figures/draft/main.pdf")
    options = [run["request"]["options"] for run in finding.record["runs"].values()]
    assert finding.verdict == "current"
    assert {(each["N"], each["runs"]) for each in options if "runs" in each} == {(500, 3)}

    assert built.build("draft").counts == PLOT  # of the figure that simulates nothing
    plain, marked = (
        np.array(Image.open(built.root / f"figures/{n}.png")) for n in ("other", "draft/other")
    )
    assert 0.01 < np.mean(plain != marked) < 0.3
    assert (
        "figures/draft/main.pdf" in built.attempt("figures/main.pdf", "--config", "draft=true").text
    )


def test_drafts_share_the_cache_of_runs(built):
    before = built.cached()
    for path in built.root.glob("results/runs/*/*.nc"):
        path.unlink()
    assert built.build("draft").counts == {"theory": 3, "simulation": 2, "draw": 2, "publish": 2}
    assert built.cached() == before


@pytest.mark.slow
def test_an_override_lasts_one_build_is_named_and_shares_its_runs(built):
    before, override = built.published(), "model={teacher.flip: 0.1}"
    assert built.build("some", "--config", override).counts == {
        "theory": 2,
        "simulation": 2,
        **PLOT,
    }
    table, finding = built.table(), audit(built.root / "figures/main.pdf")
    assert finding.record["override"] == {"model": {"teacher.flip": "0.1"}}
    assert finding.verdict == "stale"
    assert finding.causes == [f"built with --config {override}", "model.teacher.flip: 0.1 -> 0.2"]
    assert built.build().counts == {"publish": 1}
    assert built.published() == before

    built.edit(FILE, "flip: 0.2", "flip: 0.1")
    assert built.build().counts == PLOT
    assert built.table() == table
    assert "changes nothing" in built.build("some", "-n", "--config", "model={alpha: 3}").text
    assert "--config.model.gama: unknown key" in built.attempt("--config", "model={gama: 1}").text


PANEL = """\
def path(axes, curves):
    for curve in curves:
        axes.plot(curve.theory.R, curve.theory.Q, label=curve.label)
        axes.plot(curve.simulation.R.mean("run"), curve.simulation.Q.mean("run"), "o")
"""


@pytest.mark.slow
def test_editing_a_custom_panel_redraws_only_that_figure(built):
    built.write("panels/mine.py", PANEL)
    built.edit(FILE, "plot: curves", "plot: {file: panels/mine.py, function: path}")
    assert built.build().counts == PLOT
    first = built.published()["png"]
    built.edit("panels/mine.py", '"o"', '"s"')
    assert audit(built.root / "figures/main.pdf").causes == ["file panels/mine.py changed"]
    assert built.build().counts == PLOT
    assert built.published()["png"] != first

    built.edit("panels/mine.py", "theory.R", "theory.S")
    outcome = built.attempt()
    assert "panels/mine.py, line 3, failed: AttributeError" in outcome.text
    assert "Traceback" not in outcome.text


def test_the_list_gives_states_and_captions(built):
    built.edit("config/figures/other.yaml", "gamma: 0.1", "gamma: 0.2")
    built.figure("broken", "panels: [")
    text = built.attempt("list", module="learndyn.cli").text
    for words in (
        "main: current",
        "Two sizes.",
        "other: stale",
        "broken: invalid",
        "list some: main",
    ):
        assert words in text


def test_runs_load_by_their_labels_and_plot_on_given_axes(built):
    runs = ld.load_runs("main", built.root)
    theory, simulated = (
        runs["a", "Q0 = 1, alpha = 4", source] for source in ("theory", "simulation")
    )
    assert (len(runs), simulated.sizes["run"], theory.attrs["source"]) == (4, 2, "theory")
    axes = Figure().subplots()
    ld.plot(theory, ["E_g", "E_tr"], axes, c="red")
    ld.plot(simulated, "E_tr", axes, label="mine")
    np.testing.assert_array_equal(axes.lines[1].get_ydata(), theory.E_tr)
    np.testing.assert_allclose(axes.lines[2].get_ydata().astype(float), simulated.E_tr.mean("run"))
    assert axes.get_legend_handles_labels()[1][-1] == "mine"
    with pytest.raises(ValueError, match="did you mean 'E_tr'"):
        ld.plot(theory, "Etr", axes)

    built.edit(FILE, "gamma: 0.5", "gamma: 0.4")
    with pytest.raises(ValueError, match="main is missing or stale"):
        ld.load_runs("main", built.root)


def test_a_new_project_builds_everything_by_default_and_init_overwrites_nothing(tmp_path):
    project = Sandbox(tmp_path)
    project.write("config/config.yaml", "lists: {}\n")
    assert "kept config/config.yaml" in project.attempt("init", ".", module="learndyn.cli").text
    assert (tmp_path / "config/config.yaml").read_text() == "lists: {}\n"
    for path in tmp_path.glob("config/figures/*"):
        if path.stem != "fig1":
            path.unlink()
    assert project.build().counts == {"analysis": 2, **PLOT}
    assert "Nothing to be done" in project.build().text
