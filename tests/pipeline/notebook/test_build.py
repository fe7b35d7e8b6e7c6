"""`ld.build`, in a program and in a notebook."""

import base64
import sys

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

import learndyn as ld
from learndyn.pipeline.scaffold import SNAKEFILE
from sandbox import OTHER, Sandbox, have_ended, wait_until

pytestmark = pytest.mark.slow

FILE = "config/figures/main.yaml"


@pytest.fixture
def project(built, monkeypatch):
    for name, value in built.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "executable", Sandbox.preloaded_python)
    return built


def test_build_makes_what_is_missing_and_returns_the_runs_and_paths(project):
    project.edit(FILE, "[0.5, 4]", "[0.5, 3]")
    figure = ld.build("main", project.root / "config")
    assert {each: path.read_bytes() for each, path in figure.paths.items()} == project.published()
    assert figure.runs.keys() == ld.load_runs("main", project.root).keys()
    assert figure.runs["a", "Q0 = 1, alpha = 3", "simulation"].sizes["run"] == 2
    assert "Nothing to be done" in project.build().text
    draft = ld.build("other", project.root, draft=True)
    assert draft.paths["pdf"] == project.root / "figures/draft/other.pdf"


def test_build_follows_the_snakefile_and_a_profile(project):
    project.write("Snakefile", SNAKEFILE + 'configfile: "paper.yaml"\n')
    project.write("paper.yaml", "model: {teacher.flip: 0.3}")
    project.write("mine/config.yaml", "cores: 1\nconfig: {time: {stop: 3}}\n")
    run = ld.build("other", project.root).runs["a", "", "theory"]
    assert run.E_g[-1] == ld.solve(ld.Perceptron(alpha=2, gamma=0.1, teacher={"flip": 0.3}), 1).E_g
    assert "Nothing to be done" in project.build("figures/other.pdf").text
    assert ld.build("other", project.root, profile="mine").runs["a", "", "theory"].t[-1] == 3


def test_a_cached_figure_repeats_its_warnings(project):
    project.edit(FILE, "N: 100", "N: 11")
    for _ in range(2):
        with pytest.warns(UserWarning, match="main: .*alpha"):
            ld.build("main", project.root)


def test_errors_raise_and_leave_the_figure_unchanged(project):
    before = project.published("other")
    with pytest.raises(ld.InputError, match="did you mean 'main'"):
        ld.build("mian", project.root)
    with pytest.raises(ld.InputError, match="one at a time"):
        ld.build("all", project.root)
    project.figure("other", OTHER.replace("gamma", "gama"))
    with pytest.raises(ld.InputError, match=r"other\.yaml, line 4"):
        ld.build("other", project.root)
    project.write("mine.py", "def draw(axes, curves):\n    1 / 0\n")
    project.figure("other", OTHER.replace("curves", "{file: mine.py, function: draw}"))
    with pytest.raises(ld.SolverError, match=r"mine\.py, line 2, failed: ZeroDivisionError"):
        ld.build("other", project.root)
    assert project.published("other") == before


def test_a_notebook_shows_a_progress_bar_and_then_the_picture(built, tmp_path, monkeypatch):
    for name in "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    built.edit(FILE, "[0.5, 4]", "[0.5, 3]")
    kernel, client = start_new_kernel(cwd=built.root, env=built.variables())
    messages = []
    try:
        cell = "import learndyn as ld\nld.build('main')"
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=180)
        left = psutil.Process(kernel.provisioner.pid).children(recursive=True)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    printed = "".join(m["content"]["text"] for m in messages if m["msg_type"] == "stream")
    assert all(text in printed for text in ("main:   0%", "main: 100%", " 4/4 "))
    (shown,) = (m["content"] for m in messages if m["msg_type"] == "execute_result")
    assert base64.b64decode(shown["data"]["image/png"]) == built.published()["png"]
    assert shown["metadata"]["image/png"]["width"] == pytest.approx(86 / 25.4 * 150, abs=1)
    wait_until(lambda: have_ended(left))
