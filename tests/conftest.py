import gc
import os
import shutil
from collections import defaultdict

# Before NumPy loads. Each core has its own test, so threads of BLAS would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

import preloaded
from sandbox import Sandbox

gc.set_threshold(100_000)  # the compiler makes many objects, and each collection is slow
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--need-slurm", action="store_true", help="fail, not skip, without Slurm")
    parser.addoption("--all-cases", action="store_true", help="run all cases of the slow tests")


def pytest_collection_modifyitems(config, items):
    """Keep only some cases of each test with the mark `slow_cases`, spread from first to last."""
    groups, left_out = defaultdict(list), []
    for item in items:
        if (mark := item.get_closest_marker("slow_cases")) and not config.getoption("--all-cases"):
            groups[item.function, mark.kwargs["keep"]].append(item)
    for (_, keep), cases in groups.items():
        kept = {round(i * (len(cases) - 1) / max(keep - 1, 1)) for i in range(keep)}
        left_out += [case for i, case in enumerate(cases) if i not in kept]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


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
