"""Which runs depend on the code of a user's learning rule, and which on the ODE solver."""

import pytest

from learndyn import sources
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from sandbox import REPOSITORY

RULE = """\
from shape import below


def margin(h, Q, rho, kappa):
    return below(h, kappa)
"""

FIGURE = """\
time: {stop: 2, points: 3}
panels:
  - plot: curves
    curves:
      - model: {rule: hebb}
      - model: {rule: {file: rules/mine.py, function: margin}}
        sweep: {rule.parameters.kappa: [0, 0.5]}
      - model: {rule: {file: rules/mine.py, function: margin, parameters: {kappa: 0}}}
        simulation: {N: 50}
"""


@pytest.mark.slow
def test_editing_a_rule_or_its_module_rebuilds_only_its_curves(empty):
    empty.write("rules/mine.py", RULE)
    empty.write("rules/shape.py", "def below(h, edge):\n    return 1.0 if h < edge else 0.0\n")
    empty.figure("main", FIGURE)
    assert empty.build().counts == {"theory": 3, "simulation": 1, "draw": 1, "publish": 1}
    before = empty.table()
    assert "margin, rule.parameters.kappa = 0.5" in {row["curve"] for row in before}

    empty.edit("rules/mine.py", "kappa):", "kappa):  # a remark")
    assert empty.build().counts == {}

    empty.edit("rules/shape.py", "1.0", "2.0")
    assert empty.build().counts == {"theory": 2, "simulation": 1, "draw": 1, "publish": 1}
    for old, new in zip(before, empty.table(), strict=True):
        assert (old == new) == (old["curve"] == "rule = hebb" or old["x"] == "0.0")

    empty.edit("rules/mine.py", "below(h, kappa)", "open(h)")
    outcome = empty.attempt()
    assert outcome.status != 0
    assert "numba cannot compile margin() of rules/mine.py" in outcome.text
    assert "Traceback" not in outcome.text


def test_figures_on_a_fixed_training_set_do_not_depend_on_the_ode_solver(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    project, read = Project(), sources.read
    names = [*project.figures("paper"), "learning_curves"]

    def plans(*edited):
        def read_edited(path):
            return read(path) + (b"\nEDITED = True\n" if path.stem in edited else b"")

        monkeypatch.setattr(sources, "read", read_edited)
        return [plan(project, name) for name in names]

    before, after = plans(), plans("equations", "averages")
    assert [a.key == b.key for a, b in zip(before, after, strict=True)] == [True] * 6 + [False]
    # The simulators share the compiled learning rules with the ODE solver; exact theory does not.
    for old, new in zip(before[:6], plans("rules"), strict=False):
        assert all(kind == "simulation" for key, kind in new.kinds.items() if key not in old.kinds)
