import functools
import runpy
import shutil

import matplotlib.style
import pytest

from learndyn.exceptions import InputError
from learndyn.figures.export.numbers import quote
from learndyn.figures.layout import Layout
from learndyn.figures.plots.figure import draw
from learndyn.figures.plots.panels import module_of
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.style import read_style
from learndyn.paths import STYLE
from learndyn.pipeline.cache import storage
from learndyn.pipeline.planning.plan import plan
from learndyn.runs.execute import execute
from sandbox import REPOSITORY


@pytest.fixture
def examples(empty, monkeypatch):
    """A project with the files that the shipped figures read."""
    shutil.copytree(REPOSITORY / "config/examples", empty.root / "config/examples")
    monkeypatch.setattr("sys.argv", ["digits.py", "results/examples/digits.npz"])
    runpy.run_path(REPOSITORY / "workflow/scripts/digits.py")
    return empty


@pytest.fixture
def planned(empty):
    def plan_text(text, name="main", **overrides):
        empty.figure("main", text)
        return plan(Project(overrides), name)

    return plan_text


@pytest.fixture
def refused(planned):
    """Return the message that a figure file gets."""

    def message(text, **overrides):
        with pytest.raises(InputError) as caught:
            planned(text, **overrides)
        return str(caught.value)

    return message


@pytest.fixture
def computed(planned):
    """Return a figure's layout, and its runs as the cache would give them back."""

    def compute(text):
        found = planned(text)
        stored = {k: storage.to_bytes(execute(run.request), {}) for k, run in found.runs.items()}
        runs = {key: storage.from_bytes(data) for key, data in stored.items()}
        return Layout.parse(found.recipe["layout"]), runs

    return compute


@pytest.fixture
def drawn(computed):
    """Return a figure and its series. The function keeps the last runs in its attribute `runs`."""

    def draw_text(text):
        layout, draw_text.runs = computed(text)
        with matplotlib.style.context(["default", read_style(STYLE)]):
            return draw(layout, draw_text.runs)

    return draw_text


@pytest.fixture
def quoted(computed):
    """Return a figure's numbers without drawing it. An ``error`` replaces every stated error."""
    compute_once = functools.cache(computed)

    def read(text, error=None, check=True):
        layout, runs = compute_once(text)
        if error is not None:
            runs = {key: with_error(run, error) for key, run in runs.items()}
        series = [module_of(panel).tabulate(panel, panel.options, runs) for panel in layout.panels]
        return quote(layout, dict(enumerate(series)), runs, check)

    def with_error(run, error):
        names = [name for name in run.data_vars if not name.endswith("_error")]
        return run.assign({f"{name}_error": 0 * run[name] + error for name in names})

    return read
