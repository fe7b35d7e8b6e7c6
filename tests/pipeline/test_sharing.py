"""Jobs share a warm server, and that costs no guarantee."""

import os
import signal
import sys

import psutil
import pytest

from learndyn.figures.spec.project import Project
from learndyn.paths import manifest_path, recipe_path, run_path
from learndyn.pipeline.builds import jobfiles, tasks
from learndyn.pipeline.cache.plan import plan
from learndyn.pipeline.jobs import workers
from learndyn.pipeline.jobs.task import JobFailed, Task
from sandbox import MAIN, OTHER, Sandbox, eventually, gone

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
    if MEDDLES:
        warnings.warn("meddling")
        warnings.simplefilter("error")
        matplotlib.rcParamsDefault["lines.linewidth"] = 9
        matplotlib.lines.Line2D.draw = lambda *_: None
        learndyn.figures.plots.text.literal.__code__ = (lambda text: "spoilt").__code__
"""


@pytest.fixture
def servers(empty, monkeypatch):
    for name, value in empty.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "executable", Sandbox.warm)
    with workers.Workers(empty.root) as found:
        yield found


def python(servers, code):
    """Evaluate an expression as a task."""
    return servers.run(Task("builtins.eval", (code,), preload=("learndyn.runs.api",)), print)


def test_the_bytes_depend_neither_on_the_order_nor_on_the_cores(built, tmp_path):
    twin = Sandbox.create(tmp_path / "twin")
    twin.add_small_figures()
    twin.cold = True
    twin.build("figures/other.pdf", "-c1")
    twin.build("-c5")
    assert len(twin.cached()) == 15
    assert twin.cached() == built.cached()


def test_one_job_s_code_warnings_and_style_do_not_reach_the_next(built):
    for name in "meddler", "polite":
        built.write(f"panels/{name}.py", PANEL.replace("MEDDLES", str(name == "meddler")))
        own = f"plot: {{file: panels/{name}.py, function: draw}}"
        built.figure(name, OTHER.replace("plot: curves", own))
    built.build("figures/polite.pdf")
    before = built.published("polite"), built.published("other")
    first = "--prioritize", "figures/meddler.pdf"
    text = built.build("all", "-c1", "-R", "draw", *first).text
    assert text.index("meddler: drawing") < min(text.index(f"{n}: dr") for n in ("polite", "other"))
    assert [line for line in text.splitlines() if "meddling" in line] == [
        "warning: meddler: meddling"
    ]
    assert (built.published("polite"), built.published("other")) == before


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
    monkeypatch.setattr(workers, "LIBRARY_FOLDERS", [str(tmp_path)])
    parent = "__import__('os').getppid()"
    first = python(servers, parent)
    os.utime(tmp_path, (0, 0))
    second = python(servers, parent)
    os.kill(second, signal.SIGKILL)
    eventually(lambda: servers._servers[()].poll() is not None)
    assert len({first, second, python(servers, parent)}) == 3


def test_a_crash_fails_its_job_alone_and_is_named_last(built):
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


@pytest.mark.parametrize(
    "end", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)]
)
def test_an_interrupted_build_leaves_no_process_and_keeps_what_was_done(empty, end):
    stall = "subprocess.run('test -e go || (touch stalled; sleep 600)', shell=True)"
    empty.write("rules/mine.py", RULE.format(stall))
    empty.figure("own", OWN)
    empty.figure("other", OTHER)
    empty.cold = True
    with empty.start("-c2") as process:
        eventually((empty.root / "stalled").exists)
        eventually((empty.root / "figures/other.csv").exists)
        eventually(lambda: len(list(empty.root.glob(".snakemake/incomplete/*"))) == 3)
        family = psutil.Process(process.pid).children(recursive=True)
        end(process.pid)
        text = process.communicate(timeout=60)[0]
    assert len(family) >= 4
    eventually(lambda: gone(family), 10)
    assert "Traceback" not in text
    assert "ended without its result" not in text
    empty.write("go", "")
    empty.cold = False
    assert empty.build().counts == {"simulation": 1, "draw": 1, "publish": 1}


def test_an_edit_during_a_build_cannot_poison_the_cache(template, servers, empty, monkeypatch):
    empty.own_code()
    monkeypatch.setenv("PYTHONPATH", str(empty.root / "lib"))
    empty.figure("main", MAIN)

    def task(run):
        key = jobfiles.write_recipe(run.recipe)
        files = recipe_path(key), run_path("theory", key), manifest_path("theory", key)
        return tasks.task("theory", "job.log", "compute.py", list(map(str, files)))

    runs = plan(Project(), "main").runs.values()
    first, second = (task(run) for run in runs if run.request.kind == "theory")
    servers.run(first, print)
    empty.edit("lib/learndyn/theory/exact/hebbian.py", "np.clip(0.5 -", "np.clip(0.6 -")

    with workers.Workers(empty.root) as late, pytest.raises(JobFailed, match="changed during the"):
        late.run(second, print)
    assert len(empty.cached()) == 1
    servers.run(second, print)  # it still runs the code that the key stands for
    assert len(empty.cached()) == 2
    assert empty.cached().items() <= template.cached().items()
