"""The examples in the manual work as they stand, and its links lead somewhere."""

import re
import shutil

import pytest
from matplotlib.figure import Figure

import learndyn as ld
from learndyn.figures.plots.panels.own import OwnCurve
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from sandbox import OTHER, REPOSITORY, needs_latex

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(language, containing):
    return [
        pytest.param(block, id=page.name)
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        if containing in block
    ]


@pytest.mark.parametrize("code", blocks("python", ""))
def test_python_examples_run(code, capsys):
    """One that prints nothing defines a learning rule or a panel, which is then put to work."""
    scope, model = {}, ld.Perceptron(R0=0.5)
    exec(code, scope)
    if "(axes, curves)" in code:
        axes = Figure().subplots()
        scope["path"](axes, [OwnCurve("mine", ld.solve(model, [1, 2]), None, [])])
        print(axes.lines[0].get_ydata())
    elif "print(" not in code:
        print(ld.solve(ld.Perceptron(rule=scope["margin"]), 1).E_g.item())
    assert re.search(r"\d\.\d", capsys.readouterr().out)


@pytest.mark.parametrize("rules", blocks("snakemake", "poster"))
@needs_latex
def test_the_rule_for_a_poster(rules, built):
    built.write("Snakefile", (built.root / "Snakefile").read_text() + rules)
    built.write("paper.yaml", "dpi: 20")
    built.figure("fig3", OTHER)
    built.build("poster.png")
    assert (built.root / "poster.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("text", blocks("yaml", "panels:"))
def test_figure_examples_are_valid(text, empty):
    shutil.copytree(REPOSITORY / "config/examples", empty.root / "config/examples")
    empty.write("data/mine.csv", "t,error,se\n1,0.3,0.01\n")
    empty.figure("mine", text)
    assert plan(Project(), "mine").runs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
