"""Jobs share a preloaded server, but cannot affect each other through it."""

import functools
import os
import signal
import sys

import psutil
import pytest

from learndyn.figures.spec.project import Project
from learndyn.paths import manifest_path, recipe_path, run_path
from learndyn.pipeline.planning import job_files
from learndyn.pipeline.planning.plan import plan
from learndyn.pipeline.processes import job_tasks, pool
from learndyn.pipeline.processes.task import JobFailed, Task
from sandbox import MAIN, OTHER, Outcome, Sandbox, have_ended, wait_until

OWN = """\
time: {stop: 1, points: 3}
simulation: {N: 50}
model: {rule: {file: rules/mine.py, function: mine}}
panels: [{plot: curves, theory: null}]
"""
RULE = "import os, pathlib, subprocess, time\n{}\ndef mine(h, Q, rho):\n    return 1.0\n"

PANEL = """\
import warnings, matplotlib, learndyn.figures.plots.text

def draw(axes, curves):
    axes.plot(curves[0].theory.t, curves[0].theory.E_g)
    if PATCHES:
        warnings.warn("patching")
        warnings.simplefilter("error")
        matplotlib.rcParamsDefault["lines.linewidth"] = 9
        matplotlib.lines.Line2D.draw = lambda *_: None
        learndyn.figures.plots.text.literal.__code__ = (lambda text: "patched").__code__
"""


@pytest.fixture
def servers(empty, monkeypatch):
    for name, value in empty.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "executable", Sandbox.preloaded_python)
    with pool.ServerPool(empty.root) as servers:
        yield servers


def python(servers, code):
    """Evaluate an expression as a task."""
    return servers.run(Task("builtins.eval", (code,), preload=("learndyn.runs.api",)), print)


@pytest.mark.slow
def test_the_patches_warnings_and_style_of_one_job_do_not_reach_the_next(built):
    for name in "patcher", "plain":
        built.write(f"panels/{name}.py", PANEL.replace("PATCHES", str(name == "patcher")))
        own = f"plot: {{file: panels/{name}.py, function: draw}}"
        built.figure(name, OTHER.replace("plot: curves", own))
    built.build("figures/plain.pdf")
    before = built.published("plain"), built.published("other")
    first = "--prioritize", "figures/patcher.pdf"
    text = built.build("all", "-c1", "-R", "draw", *first).text
    assert text.index("patcher: drawing") < min(text.index(f"{n}: dr") for n in ("plain", "other"))
    assert [line for line in text.splitlines() if "patching" in line] == [
        "warning: patcher: patching"
    ]
    assert (built.published("plain"), built.published("other")) == before


def test_tasks_share_a_server_but_neither_its_state_nor_its_random_numbers(servers):
    where = "__import__('os').getppid(), __import__('numpy').random.random()"
    python(servers, "setattr(__import__('math'), 'pi', 3)")
    (first, one), (second, other) = python(servers, where), python(servers, where)
    assert first == second
    assert one != other
    assert python(servers, "__import__('math').pi") > 3.14


def test_a_server_is_replaced_once_it_dies_or_a_library_is_installed(
    servers, tmp_path, monkeypatch
):
    monkeypatch.setattr(pool, "LIBRARY_FOLDERS", [str(tmp_path)])
    parent = "__import__('os').getppid()"
    first = python(servers, parent)
    os.utime(tmp_path, (0, 0))
    second = python(servers, parent)
    os.kill(second, signal.SIGKILL)
    wait_until(lambda: servers._servers[()].poll() is not None)
    assert len({first, second, python(servers, parent)}) == 3


def test_a_crash_fails_only_its_job_and_is_reported_last(built):
    built.write("rules/mine.py", RULE.format("os.abort()"))
    built.figure("own", OWN)
    built.edit("config/figures/other.yaml", "gamma: 0.1", "gamma: 0.2")
    before = built.table("other")
    outcome = built.attempt("--keep-going")
    assert outcome.status != 0
    error, place = outcome.text.splitlines()[-2:]
    assert error == "error: its process died (Aborted)"
    assert place.startswith("  in own: simulation (chain) for panel a; see results/logs/runs/")
    assert error in (built.root / place.rpartition(" ")[2]).read_text()
    assert "Traceback" not in outcome.text
    assert built.table("other") != before


@pytest.mark.slow
def test_an_interrupted_or_killed_build_leaves_no_process_and_keeps_its_results(empty):
    stall = "subprocess.run('test -e go || (touch stalled; sleep 600)', shell=True)"
    empty.write("rules/mine.py", RULE.format(stall))
    empty.figure("own", OWN)
    empty.figure("other", OTHER)
    for send, number, jobs in [
        (os.killpg, signal.SIGINT, {"theory": 1, "simulation": 1, "draw": 1, "publish": 1}),
        (os.kill, signal.SIGKILL, {"simulation": 1}),
    ]:
        with Sandbox(empty.root, fresh_python=True).start("-c2") as process:
            wait_until((empty.root / "stalled").exists)
            wait_until((empty.root / "figures/other.csv").exists)
            wait_until(lambda: len(list(empty.root.glob(".snakemake/incomplete/*"))) == 3)
            descendants = psutil.Process(process.pid).children(recursive=True)
            send(process.pid, number)
            text = process.communicate(timeout=60)[0]
        assert len(descendants) >= 4
        wait_until(functools.partial(have_ended, descendants), 10)
        assert Outcome(process.returncode, text).counts == jobs
        assert "Traceback" not in text
        assert "ended without its result" not in text
        (empty.root / "stalled").unlink()
    empty.write("go", "")
    assert empty.build().counts == {"simulation": 1, "draw": 1, "publish": 1}


def test_an_edit_during_a_build_stores_no_result_under_a_wrong_key(
    template, servers, empty, monkeypatch
):
    empty.copy_package()
    monkeypatch.setenv("PYTHONPATH", str(empty.root / "lib"))
    empty.figure("main", MAIN)

    def task(run):
        key = job_files.write_recipe(run.recipe)
        files = recipe_path(key), run_path("theory", key), manifest_path("theory", key)
        return job_tasks.task("theory", "job.log", "compute.py", list(map(str, files)))

    runs = plan(Project(), "main").runs.values()
    first, second = (task(run) for run in runs if run.request.kind == "theory")
    servers.run(first, print)
    empty.edit("lib/learndyn/theory/exact/hebbian.py", "np.clip(0.5 -", "np.clip(0.6 -")

    with (
        pool.ServerPool(empty.root) as late,
        pytest.raises(JobFailed, match="changed during the"),
    ):
        late.run(second, print)
    assert len(empty.cached()) == 1
    servers.run(second, print)  # it still runs the code that the key stands for
    assert len(empty.cached()) == 2
    assert empty.cached().items() <= template.cached().items()
