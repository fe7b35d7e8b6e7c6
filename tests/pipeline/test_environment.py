"""Shared and read-only folders, wrong clocks, and the environment of a notebook."""

import os
import shutil
import subprocess
import time

import pytest

from learndyn.notices import COMPILING
from sandbox import Sandbox

pytestmark = pytest.mark.slow

PLOT = {"draw": 1, "publish": 1}
IS_ROOT = os.geteuid() == 0
COLLEAGUE = 54321


@pytest.fixture
def unprivileged(built):
    """A project whose commands obey file permissions, even if the tests run as root."""
    if IS_ROOT and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to drop its capabilities")
    built.launcher = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") * IS_ROOT
    built.fresh_python = True
    built.edit("config/figures/main.yaml", "Two sizes.", "Two sets.")
    return built


def test_builds_work_with_future_file_times_and_a_notebook_backend(built):
    backend = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    notebook = Sandbox(built.root, backend, fresh_python=True)
    for project, old, new, jobs in [
        (notebook, "sizes", "sets", PLOT),
        (built, "sets", "sizes", {"publish": 1}),
    ]:
        for path in [*built.root.glob("results/**/*"), *built.root.glob("figures/*")]:
            os.utime(path, (time.time() + 3 * 3600,) * 2)
        built.edit("config/figures/main.yaml", old, new)
        assert project.build().counts == jobs
    assert built.build().counts == {}


@pytest.mark.skipif(not IS_ROOT, reason="only root can make a colleague's files")
@pytest.mark.parametrize("files", [0o664, 0o644])
def test_builds_work_on_files_that_a_colleague_owns(unprivileged, files):
    for path in unprivileged.root.rglob("*"):
        os.chown(path, COLLEAGUE, os.getgid())
        path.chmod(0o775 if path.is_dir() else files)
    assert unprivileged.build().counts == PLOT
    assert unprivileged.learndyn("audit").status == 0


@pytest.mark.parametrize("folder", ["figures", "results/runs/theory", ".snakemake/metadata"])
def test_an_unwritable_folder_is_named_with_advice(unprivileged, folder):
    (unprivileged.root / folder).chmod(0o555)
    outcome = unprivileged.attempt()
    assert outcome.status != 0
    assert f"error: cannot write in the folder {folder}. Have its owner run chmod" in outcome.text
    assert "Traceback" not in outcome.text


def test_builds_work_with_a_read_only_home_and_installation(unprivileged, tmp_path):
    unprivileged.copy_package()
    (tmp_path / "home").mkdir()
    subprocess.run(["chmod", "-R", "a-w", tmp_path / "home", unprivileged.root / "lib"], check=True)
    unprivileged.environment = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": None}
    unprivileged.environment["NUMBA_CACHE_DIR"] = None
    assert unprivileged.build().counts == PLOT
    unprivileged.write(
        "program.py", "import learndyn as ld\nld.modulation(ld.Perceptron(), [0], 1)\n"
    )
    outcome = unprivileged.attempt(module="program")
    assert (outcome.status, outcome.text) == (0, f"{COMPILING}\n")

    unprivileged.figure("new", "time: {stop: 1}\nmodel: {rule: adatron}\npanels: [{plot: curves}]")
    unprivileged.write("program.py", "import learndyn as ld\nld.build('new')\n")
    assert unprivileged.attempt(module="program").status == 0
    assert any(unprivileged.root.glob(".snakemake/cache/learndyn/*"))


PROGRAM = """\
import learndyn as ld
print(ld.modulation(ld.Perceptron(rule="optimal", R0=0.5), [0], 0.5).F.item())
"""


def test_an_upgraded_read_only_installation_runs_its_new_code(unprivileged, tmp_path):
    def result():
        subprocess.run(["chmod", "-R", "a-w", unprivileged.root / "lib"], check=True)
        text = unprivileged.attempt(module="program").text
        subprocess.run(["chmod", "-R", "u+w", unprivileged.root / "lib"], check=True)
        return float(text.removeprefix(COMPILING))

    unprivileged.copy_package()
    unprivileged.environment = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": None}
    unprivileged.write("program.py", PROGRAM)
    # A helper in another file than the function that is cached, which numba alone would miss.
    rules = "lib/learndyn/numerics/perceptron/rules.py"
    unprivileged.edit(rules, "return unit * s", "return gain() * unit * s")
    unprivileged.edit(
        rules, "import math\n", "import math\nfrom learndyn.numerics.gain import gain\n"
    )
    helper = (
        "from learndyn.numerics.compiling.jit import helper\n@helper\ndef gain():\n    return {}\n"
    )
    unprivileged.write("lib/learndyn/numerics/gain.py", helper.format(1))
    first = result()
    unprivileged.write("lib/learndyn/numerics/gain.py", helper.format(2))
    assert result() == pytest.approx(2 * first)

    archives = {path: path.read_bytes() for path in tmp_path.glob("cache/learndyn/*")}
    assert archives
    for path, data in archives.items():
        middle = len(data) // 2
        path.write_bytes(data[:middle] + bytes(64 * [255]) + data[middle + 64 :])
    assert result() == pytest.approx(2 * first)
