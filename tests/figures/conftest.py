import matplotlib.style
import pytest

from learndyn.exceptions import InputError
from learndyn.figures.layout import Layout
from learndyn.figures.plots.figure import draw
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from learndyn.runs.execute import execute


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
def drawn(planned):
    """Return a figure and its series. Its layout and runs stay behind as attributes."""

    def draw_text(text):
        found = planned(text)
        draw_text.layout = Layout.parse(found.recipe["layout"])
        draw_text.runs = {key: execute(run.request) for key, run in found.runs.items()}
        with matplotlib.style.context(["default", found.recipe["style"]]):
            return draw(draw_text.layout, draw_text.runs)

    return draw_text
