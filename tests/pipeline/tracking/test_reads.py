"""After a change to anything that the user's code reads or imports, the result is stale."""

import py_compile
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pypdf
import pytest
from fontTools.ttLib import TTFont

import learndyn as ld
from learndyn.audit.verdicts import audit, forecast
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from learndyn.pipeline.tracking.dependencies import track
from sandbox import OTHER

pytestmark = pytest.mark.slow

PLOT = {"draw": 1, "publish": 1}
OWN_PANEL = "time: [1]\npanels: [{plot: {file: panels/mine.py, function: draw}}]\n"

RULE = """\
import importlib

import numba
import numpy as np

GAIN = importlib.import_module("consts").GAIN
FACTOR = float(np.loadtxt("data/factor.csv"))


@numba.njit(cache=True)
def factor():
    return FACTOR


def f(h, Q, rho):
    return GAIN * factor()
"""


def test_the_data_and_dynamic_imports_of_a_learning_rule_are_tracked(empty):
    empty.write("rules/mine.py", RULE)
    empty.write("consts.py", "GAIN = 1.0\n")
    empty.write("data/factor.csv", "1\n")
    py_compile.compile(empty.root / "consts.py")
    figure = "model: {rule: {file: rules/mine.py, function: f}}\ntime: [1]\n"
    empty.figure("main", figure + "panels: [{plot: curves, show: R}]")
    empty.figure("twin", figure + "panels: [{plot: curves, show: Q}]")
    empty.build()
    (first,) = map(float, empty.values("theory"))

    empty.edit("consts.py", "1.0\n", "1.0  # a remark\n")
    empty.write("data/factor.csv", "1\r\n")
    assert audit(empty.root / "figures/main.pdf").verdict == "current"
    empty.edit("consts.py", "1.0  # a remark\n", "2.0\n")
    empty.write("data/factor.csv", "3\n")
    causes = ["file consts.py changed", "file data/factor.csv changed"]
    for path in empty.root / "figures/main.pdf", *empty.root.glob("results/runs/theory/*"):
        assert (audit(path).verdict, audit(path).causes) == ("stale", causes)
    with pytest.raises(ValueError, match="main is missing or stale"):
        ld.load_runs("main")
    assert forecast(Project(), "main").jobs == {"theory": 1, **PLOT}
    assert empty.build("figures/main.pdf").counts == {"theory": 1, **PLOT}
    assert float(empty.values("theory")[0]) == pytest.approx(6 * first)

    # Its run was made again for the other figure, under the same key.
    assert audit(empty.root / "figures/twin.pdf").verdict == "stale"
    assert empty.build().counts == PLOT
    assert empty.learndyn("audit").status == 0

    model = ld.Perceptron(rule={"file": "rules/mine.py", "function": "f"})
    for gain, factor in (1, 5), (4, 5), (4, 7):
        empty.write("consts.py", f"GAIN = {gain}.0\n")
        empty.write("data/factor.csv", f"{factor}\n")
        assert ld.solve(model, 1).R.item() == pytest.approx(gain * factor * first)


PANEL = """\
import glob
import importlib.util
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import learndyn as ld

spec = importlib.util.spec_from_file_location("by_path", "elsewhere/by_path.py")
by_path = importlib.util.module_from_spec(spec)
spec.loader.exec_module(by_path)


def draw(axes, curves):
    import beside
    import tabulate

    axes.plot(np.loadtxt("data/mine.csv"))
    axes.plot(ld.offline(ld.Perceptron(), [1, 2]).E_g)
    with ThreadPoolExecutor() as pool:
        axes.plot(pool.submit(np.load, "data/threaded.npy").result())
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        np.savetxt(f"{scratch}/x", [1])
        np.loadtxt(f"{scratch}/x")
    try:
        open("data/optional.txt").close()
    except FileNotFoundError:
        pass
    words = os.getenv("WORD"), beside.WORD, by_path.WORD, len(glob.glob("more/*.csv"))
    axes.set_title(str(words), loc="left")
"""


def test_everything_that_a_panel_reads_is_tracked(empty):
    empty.copy_package()
    empty.figure("main", OWN_PANEL)
    empty.write("panels/mine.py", PANEL)
    for file in "panels/beside.py", "elsewhere/by_path.py":
        empty.write(file, "WORD = 'old'\n")
    py_compile.compile(empty.root / "elsewhere/by_path.py")
    for file in "data/mine.csv", "more/a.csv":
        empty.write(file, "1\n2\n")
    np.save("data/threaded.npy", [1, 2])
    empty.build()
    read = audit(empty.root / "figures/main.pdf").record["reads"]
    assert {name for name in read if name.startswith(("file", "folder", "variable"))} == {
        *("file data/mine.csv", "file data/threaded.npy", "file data/optional.txt"),
        *("file elsewhere/by_path.py", "folder more", "variable WORD"),
    }
    assert "library tabulate" in read
    assert empty.build().counts == {}

    empty.write("data/mine.csv", "1\n3\n")
    empty.write("data/optional.txt", "")
    empty.write("more/b.csv", "")
    for file in "panels/beside.py", "elsewhere/by_path.py":
        empty.edit(file, "old", "new")
    with (empty.root / "lib/learndyn/theory/exact/offline.py").open("a") as solver:
        solver.write("EDITED = True\n")
    empty.environment["WORD"] = "set"
    stale = empty.learndyn("audit", "figures/main.pdf")
    assert stale.status == 3
    for name in (
        *("data/mine.csv", "data/optional.txt", "folder more", "variable WORD"),
        *("panels/beside.py", "elsewhere/by_path.py", "learndyn.theory.exact.offline"),
    ):
        assert f"{name} changed" in stale.text
    assert empty.build().counts == PLOT
    assert b"('set', 'new', 'new', 2)" in empty.published()["svg"]

    empty.write("data/mine.csv", "1\n4\n")  # alone, it leaves the key as it is
    first = empty.published()["png"]
    assert empty.build().counts == PLOT
    assert empty.published()["png"] != first


def test_a_read_that_cannot_be_observed_can_be_declared(empty):
    empty.write("panels/mine.py", "def draw(axes, curves):\n    pass\n")
    empty.figure("main", OWN_PANEL.replace("draw}", "draw, inputs: [data/a.h5, tables]}"))
    with pytest.raises(InputError, match=r"data/a\.h5 is named under inputs, but is missing"):
        plan(Project(), "main")
    keys = []
    for file, text in (
        ("data/a.h5", "1"),
        ("data/a.h5", "2"),
        ("tables/b/c", "2"),
        ("data/a.h5", "1"),
    ):
        empty.write("tables/.DS_Store", str(len(keys)))
        empty.write(file, text)
        keys.append(plan(Project(), "main").key)
    assert len(set(keys)) == 4
    shutil.rmtree(empty.root / "tables/b")
    assert plan(Project(), "main").key == keys[0]


def test_a_job_fails_if_a_file_changes_after_it_was_read(empty):
    empty.write("data.txt", "old")
    editor = open("data.txt", "a")  # noqa: SIM115

    def work():
        text = Path("data.txt").read_text()
        with editor:
            editor.write("er")
        return text

    rule = {"file": "rule.py", "function": "f"}
    with pytest.raises(InputError, match=r"the file data\.txt changed during the build"):
        track(work, {"type": "run", "request": {"model": {"rule": rule}}, "code": {}})


def test_a_missing_font_is_named_once_and_used_once_installed(empty, tmp_path):
    def install(source):
        font = TTFont(Path(matplotlib.get_data_path(), "fonts/ttf", source))
        for entry in font["name"].names:
            if entry.nameID in (1, 4, 6, 16):
                entry.string = "Journal"
        (tmp_path / "share/fonts").mkdir(parents=True, exist_ok=True)
        font.save(tmp_path / "share/fonts/journal.ttf")

    def embedded():
        fonts = pypdf.PdfReader(empty.root / "figures/other.pdf").pages[0]["/Resources"]["/Font"]
        return " ".join(font.get_object()["/BaseFont"] for font in fonts.values())

    empty.environment = {"XDG_DATA_HOME": str(tmp_path / "share"), "MPLCONFIGDIR": str(tmp_path)}
    empty.fresh_python = True
    empty.figure("other", OTHER)
    empty.edit("config/style.mplstyle", "STIXGeneral", "Journal")
    text = empty.build().text
    assert text.count("the font 'Journal' is not installed") == 1
    assert "findfont" not in text
    assert "Journal" not in embedded()

    install("DejaVuSerif.ttf")
    assert "font Journal changed" in empty.learndyn("audit", "figures/other.pdf").text
    outcome = empty.build()
    assert (outcome.counts, "not installed" in outcome.text) == (PLOT, False)
    assert "Journal" in embedded()
    assert empty.learndyn("audit").status == 0
    install("DejaVuSans.ttf")
    assert empty.learndyn("audit").status == 3
