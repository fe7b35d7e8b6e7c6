"""The examples in the manual work as they stand, and its links lead somewhere."""

import re
import shutil

import pytest

from learndyn.pipeline.plan import plan
from learndyn.pipeline.project import Project
from sandbox import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(language, containing):
    return [
        pytest.param(block, id=page.name)
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        if containing in block
    ]


@pytest.mark.parametrize("code", blocks("python", "print("))
def test_python_examples_print_numbers(code, capsys):
    exec(code, {})
    assert re.search(r"\d\.\d", capsys.readouterr().out)


@pytest.mark.parametrize("text", blocks("yaml", "panels:"))
def test_figure_examples_are_valid(text, empty):
    shutil.copytree(REPOSITORY / "rules", empty.root / "rules")
    empty.figure("mine", text)
    assert plan(Project(), "mine").runs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
