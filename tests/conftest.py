import gc
import os
import shutil
import signal

# Before NumPy loads. Each core has its own test, so threads of BLAS would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The tests share their compiled code with each other, and leave the user's alone.
os.environ["NUMBA_CACHE_DIR"] = os.path.join(os.path.dirname(__file__), "__pycache__")

import pytest
from hypothesis import settings

import preloaded
from sandbox import Sandbox

gc.set_threshold(100_000)  # the compiler makes many objects, and each collection is slow
# A job in the background of a shell ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--need-slurm", action="store_true", help="fail, not skip, without Slurm")


@pytest.fixture(scope="session", autouse=True)
def _preloaded_python():
    with preloaded.python() as Sandbox.preloaded_python:
        yield


@pytest.fixture
def empty(tmp_path, monkeypatch):
    """A project without figures, as the working folder."""
    sandbox = Sandbox.create(tmp_path / "project")
    monkeypatch.chdir(sandbox.root)
    return sandbox


@pytest.fixture(scope="session")
def template(tmp_path_factory, _preloaded_python):
    sandbox = Sandbox.create(tmp_path_factory.mktemp("template") / "project")
    sandbox.add_small_figures()
    assert sandbox.build().counts == {"theory": 3, "simulation": 2, "draw": 2, "publish": 2}
    return sandbox


@pytest.fixture
def built(template, tmp_path):
    """A project in which the figures `main` and `other` are built."""
    return Sandbox(shutil.copytree(template.root, tmp_path / "project"))
