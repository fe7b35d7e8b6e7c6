"""`learndyn watch`, while files are saved in its project."""

import contextlib
import os
import queue
import re
import signal
import threading

import psutil
import pytest

from learndyn.pipeline.scaffold import SNAKEFILE
from sandbox import OTHER, Sandbox, have_ended, wait_until

pytestmark = pytest.mark.slow

FILE = "config/figures/main.yaml"
OWN = """\
time: [1]
simulation: {runs: 1}
experiment: {file: code/mine.py, function: run}
panels: [{plot: curves}]
"""
CODE = """\
import pathlib
SIZE = float(pathlib.Path({!r}).read_text())
def run(t, rng):
    return {{"E_g": SIZE * t}}
"""
STALL = "import os, time\nopen('stalled', 'w').write(str(os.getpid()))\ntime.sleep(600)\n"


@contextlib.contextmanager
def watching(project, *arguments):
    """Yield a function that waits for a line, and returns all that came up to it."""
    lines = queue.Queue()

    def expect(pattern):
        seen = []
        while not seen or not re.search(pattern, seen[-1]):
            try:
                seen.append(lines.get(timeout=90))
            except queue.Empty:
                raise AssertionError(f"{pattern} is not in {seen}") from None
        return seen

    project.fresh_python = True
    with project.start("watch", *arguments, module="learndyn.cli") as process:
        reader = threading.Thread(target=lambda: [lines.put(line) for line in process.stdout])
        reader.start()
        try:
            yield expect
        finally:
            descendants = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGINT)
            reader.join()
    assert process.returncode == 0
    assert "Traceback" not in "".join(lines.queue)
    assert have_ended(descendants)
    project.fresh_python = False


def test_each_save_rebuilds_what_depends_on_it_even_during_a_long_run(built):
    with watching(built) as expect:
        assert expect("watching") == ["watching main, other; Ctrl-C stops\n"]
        built.edit(FILE, "[0.5, 4]", "[0.5, 3]")
        assert len(expect(r"figures/main.png \(2 runs, ")) == 1

        before = built.published()
        built.edit(FILE, "gamma", "gama")
        expect("error: config/figures/main.yaml, line 3: model.gama: unknown key")
        assert built.published() == before
        built.edit(FILE, "gama", "gamma")
        expect("figures/main.png is current")

        built.edit("config/style.mplstyle", "font.size: 9", "font.size: 10")
        output = "".join(expect(r"\(0 runs") + expect(r"\(0 runs"))
        assert sorted(re.findall(r"figures/(\w+)", output)) == ["main", "other"]
        built.figure("third", OTHER.replace("0.1", "0.3"))
        assert len(expect(r"figures/third.png \(1 run, ")) == 1

        # A long run delays no other figure, and is stopped once no figure needs it.
        built.write("code/mine.py", STALL + CODE.format("size.txt"))
        built.figure("own", OWN)
        pid_file = built.root / "stalled"
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        stalled = psutil.Process(int(pid_file.read_text()))
        built.edit(FILE, "Two sizes.", "Two sets.")
        expect(r"figures/main.png \(0 runs")
        assert not have_ended([stalled])
        built.figure("own", OTHER)
        assert "error" not in "".join(expect("figures/own.png"))
        assert have_ended([stalled])
    assert "Nothing to be done" in built.build().text
    assert built.learndyn("audit").status == 0

    cached, published = built.cached(), built.published()
    built.build("--forceall")
    assert (built.cached(), built.published()) == (cached, published)


def test_watch_follows_user_code_and_the_data_that_it_reads(empty, tmp_path):
    outside = Sandbox(tmp_path / "elsewhere")
    outside.write("size.txt", "3")
    empty.write("code/mine.py", CODE.format("data/size.txt"))
    empty.write("data/other.txt", "")
    empty.figure("own", OWN)
    tables = []

    def rebuilt():
        expect(r"figures/own.png \(1 run")
        assert empty.table("own") not in tables
        tables.append(empty.table("own"))

    with watching(empty, "own") as expect:
        expect("error: .*code/mine.py, line 2, failed: FileNotFoundError")
        expect("watching")
        empty.write("data/size.txt", "1")
        rebuilt()
        empty.write("data/size.txt", "2")
        rebuilt()
        empty.write("code/mine.py", CODE.format(str(outside.root / "size.txt")))
        rebuilt()
        outside.write("size.txt", "4")
        rebuilt()
    assert empty.build().counts == {}


def test_watch_of_drafts_reloads_an_edited_package(empty):
    empty.copy_package()
    empty.figure("other", OTHER)
    with watching(empty, "other", "--draft") as expect:
        expect("watching draft/other")
        before = empty.table("draft/other")
        empty.edit("lib/learndyn/theory/exact/hebbian.py", "np.clip(0.5 -", "np.clip(0.6 -")
        empty.edit("lib/learndyn/figures/export/table.py", '"value"', '"number"')
        expect("learndyn itself was edited")
        wait_until(lambda: "number" in empty.table("draft/other")[0])
        expect(r"figures/draft/other.png")
    assert "value" in before[0]
    assert not (empty.root / "figures/other.png").exists()
    assert empty.build("draft").counts == {}


def test_an_unknown_figure_is_refused_at_once(built):
    outcome = built.learndyn("watch", "mian")
    assert outcome.status == 1
    assert "error: unknown figure 'mian'; did you mean 'main'?" in outcome.text


def test_watch_follows_user_rules_and_a_configfile(empty):
    rule = 'rule:\n input: "raw/y.txt"\n output: "y.csv"\n shell: "cp {input} {output}"\n'
    empty.write("Snakefile", f'{SNAKEFILE}configfile: "my.yaml"\n{rule}')
    empty.write("my.yaml", "parameters: {a: 1}")
    empty.write("raw/y.txt", "t,y\n1,0.25\n")
    data = "{file: y.csv, x: t, y: {formula: a*y}}"
    empty.figure("mine", f"parameters: {{a: 9}}\npanels: {{plot: curves, curves: [data: {data}]}}")
    with watching(empty) as expect:
        expect("watching")
        assert empty.values("data", "mine") == ["0.25"]
        for file, old, new, value in ("raw/y.txt", "25", "5", "0.5"), ("my.yaml", "1", "4", "2.0"):
            empty.write(file, (empty.root / file).read_text().replace(old, new))
            expect("figures/mine.png")
            assert empty.values("data", "mine") == [value]
    assert "Nothing to be done" in empty.build().text
