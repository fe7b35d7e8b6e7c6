"""The folder of compiled code is shared, private and bounded."""

import os
import subprocess
import sys

import pytest

from learndyn import paths
from learndyn.numerics.compiling import disk_cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "COMPILED", tmp_path / "cache/learndyn")
    return paths.COMPILED


def run(program, **variables):
    variables = {k: str(v) for k, v in (os.environ | variables).items() if v is not None}
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=variables, text=True)


def test_the_folder_follows_the_environment():
    def found(numba=None, xdg=None):
        program = "from learndyn import paths; print(paths.COMPILED, end='')"
        return run(program, HOME="/home/jo", NUMBA_CACHE_DIR=numba, XDG_CACHE_HOME=xdg)

    assert found() == "/home/jo/.cache/learndyn"
    assert found(xdg="/cache") == "/cache/learndyn"
    assert found(numba="/scratch", xdg="/cache") == "/scratch/learndyn"


def test_a_new_folder_is_private_and_keeps_no_locks(folder):
    with disk_cache.lock("a"):
        disk_cache.write("a", b"code")
    assert disk_cache.read("a") == b"code"
    assert folder.stat().st_mode & 0o777 == 0o700
    assert os.listdir(folder) == ["a.numba.gz"]


@pytest.mark.parametrize("mode", [0o770, 0o707])
def test_a_folder_that_others_can_write_is_not_used(folder, mode, capsys):
    disk_cache.write("a", b"code")
    folder.chmod(mode)
    with disk_cache.lock("b"):
        disk_cache.write("b", b"code")
        assert os.listdir(folder) == ["a.numba.gz"]
    assert disk_cache.read("a") is None
    assert capsys.readouterr().err.count(f"another user owns or can write to {folder}") == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a colleague's files")
@pytest.mark.parametrize("name", [".", "a.numba.gz"])
def test_another_user_s_folder_or_file_is_not_loaded(folder, name):
    disk_cache.write("a", b"code")
    os.chown(folder / name, 54321, -1)
    assert disk_cache.read("a") is None


def test_a_folder_that_cannot_be_made_is_passed_over(folder, capsys):
    folder.parent.touch()
    with disk_cache.lock("a"):
        disk_cache.write("a", b"code")
    assert disk_cache.read("a") is None
    assert capsys.readouterr().err == ""


def test_a_damaged_file_is_not_loaded(folder):
    disk_cache.write("a", bytes(range(256)))
    data = (folder / "a.numba.gz").read_bytes()
    for damaged in data[:100], data[:100] + b"?" + data[101:], b"?":
        (folder / "a.numba.gz").write_bytes(damaged)
        assert disk_cache.read("a") is None


def test_the_files_that_were_not_used_for_longest_are_deleted(folder, monkeypatch):
    for seconds, name in enumerate("abc"):
        disk_cache.write(name, b"code")
        os.utime(folder / f"{name}.numba.gz", (seconds, seconds))
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 3 * (folder / "a.numba.gz").stat().st_size)
    (folder / "notes").write_text("Not compiled code. " * 100)
    disk_cache.read("a")
    disk_cache.write("d", b"code")
    assert sorted(os.listdir(folder)) == ["a.numba.gz", "c.numba.gz", "d.numba.gz", "notes"]


FORMULAS = """
import numba.core.event, numpy as np, re
import learndyn as ld
from learndyn.numerics.compiling.pointers import compile_user_function
from learndyn.numerics.perceptron.rules import compile_rule

with numba.core.event.install_recorder("numba:run_pass") as passes:
    for text in {}:
        given = ld.Committee(K=1, M=1, activation={{"formula": text}}).activation
        print(*np.ravel(compile_user_function(given)(np.array([[-3.0]]), True)), end=" ")
        rule = compile_rule(ld.Perceptron(rule={{"formula": re.sub(r"\\bx", "h", text)}}))
        assert rule.scaled_values(np.array([-3.0]), 1.0, 0.0) == eval(text, {{"x": -3.0}})
print("compiled" if passes.buffer else "loaded")
"""


@pytest.mark.slow
def test_formulas_that_separate_processes_compiled_are_loaded_and_kept_apart(tmp_path):
    """Each process numbers its functions from 1, so numba alone would give them the same symbol."""

    def output(*texts, **variables):
        return run(FORMULAS.format(texts), NUMBA_CACHE_DIR=tmp_path, **variables).strip()

    assert output("max(x, 2*x)") == "-3.0 1.0 compiled"
    assert output("min(x, 2*x)") == "-6.0 2.0 compiled"
    assert output("max(x, 2*x)", "min(x, 2*x)") == "-3.0 1.0 -6.0 2.0 loaded"
    assert output("max(x, 2*x)", NUMBA_OPT=0) == "-3.0 1.0 compiled"
    assert output("max(x, 2*x)", NUMBA_CPU_NAME="generic") == "-3.0 1.0 compiled"
