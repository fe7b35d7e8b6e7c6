"""A build does not plan an unchanged figure again, and notices every change."""

import pytest

from learndyn import paths, sources
from learndyn.figures.spec.project import Project
from learndyn.pipeline.cache import recipes
from learndyn.pipeline.planning import input_files, stored_keys
from learndyn.pipeline.planning.plan import plan
from sandbox import OTHER, REPOSITORY

PLOT = {"draw": 1, "publish": 1}


@pytest.fixture
def stored(empty):
    empty.figure("main", OTHER)
    stored_keys.store(Project(), "main", "key")
    assert stored_keys.load(Project(), "main") == "key"
    return empty


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("config/figures/main.yaml", "0.1", "0.2"),
        ("config/style.mplstyle", "font.size", "# font.size"),
        ("config/config.yaml", "lists:", "limits: {operations: 1}\nlists:"),
        ("results/jobs/figures/main/key", " ", ""),
    ],
)
def test_an_edited_file_discards_the_key(stored, file, old, new):
    stored.edit(file, old, new)
    assert stored_keys.load(Project(), "main") is None


def test_an_override_or_a_draft_does_not_get_the_key(stored):
    assert stored_keys.load(Project({"model": {"eta": 2}}), "main") is None
    assert stored_keys.load(Project(), "draft/main") is None


@pytest.mark.parametrize("library", ["numpy", "matplotlib", "pydantic"])
def test_an_upgraded_library_discards_the_key(stored, monkeypatch, library):
    version = recipes.version
    monkeypatch.setattr(recipes, "version", lambda name: version(name) + "1" * (name == library))
    assert stored_keys.load(Project(), "main") is None


def test_an_edit_of_learndyn_discards_the_key(stored, monkeypatch):
    read = sources.read
    monkeypatch.setattr(sources, "read", lambda path: read(path) + b"#" * (path.stem == "curves"))
    assert stored_keys.load(Project(), "main") is None


@pytest.mark.parametrize("file", ["data.csv", "/elsewhere/data.csv"])
def test_a_figure_that_names_a_file_has_no_stored_key(empty, file):
    empty.figure("main", f"panels: [{{plot: curves, curves: [{{data: {{file: {file}}}}}]}}]")
    stored_keys.store(Project(), "main", "key")
    assert stored_keys.load(Project(), "main") is None


@pytest.mark.slow
def test_planning_a_shipped_figure_that_names_no_file_reads_only_what_the_digest_covers(
    monkeypatch,
):
    monkeypatch.chdir(REPOSITORY)
    project, read, files = Project(), sources.read, set()
    monkeypatch.setattr(sources, "read", lambda path: files.add(path) or read(path))
    for name in [*project.figures("paper"), *project.figures("examples"), "xor", "replay"]:
        if not input_files.named_files(project, name):
            files.clear()
            plan(project, name)
            others = {file for file in files if not file.is_relative_to(sources.ROOT)}
            assert others == {project.figure_file(name), paths.STYLE}


@pytest.mark.slow
def test_an_unchanged_figure_is_planned_only_if_its_jobs_are_wanted(built):
    recipe_files = list(built.root.glob("results/jobs/*/recipe.json"))
    for path in recipe_files:
        path.unlink()
    (built.root / "figures/main.png").unlink()
    assert built.build().counts == {"publish": 1}
    assert not any(path.exists() for path in recipe_files)

    built.build("figures/other.eps")
    assert "compute" in built.build("--dag").text
    assert built.build("figures/other.pdf", "-R", "draw").counts == PLOT


@pytest.mark.slow
def test_an_unchanged_figure_s_runs_are_still_checked(built):
    assert built.build().counts == {}
    min(built.root.glob("results/runs/simulation/*.nc")).write_bytes(b"damaged")
    assert built.build().counts == {"simulation": 1, **PLOT}
