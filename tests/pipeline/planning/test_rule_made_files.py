"""Files that a figure reads may be the outputs of the user's rules."""

import os
import time

import pytest

from learndyn.pipeline.scaffold import SNAKEFILE

pytestmark = pytest.mark.slow

RULE = """
rule make:
    input: "raw/raw.txt"
    output: "data/made.csv"
    shell: "(echo t,y; echo 1,$(cat {input})) > {output}"
"""
DATA = "panels: [{plot: curves, curves: [{data: {file: data/made.csv, x: t, y: y}}]}]\n"
EIGENVALUES = """\
network: committee
model: {K: 1, M: 1, activation: linear, Q0: 0, spectrum.values: {file: data/made.csv, column: y}}
time: [0]
panels: [{plot: curves}]
"""
EXPERIMENT = "time: [1]\nexperiment: {file: e.py, function: run%s}\npanels: [{plot: curves}]\n"
CODE = "def run(t, rng):\n    return {'E_g': t * float(open('data/made.csv').read()[6:])}\n"


@pytest.fixture
def project(empty):
    empty.write("Snakefile", SNAKEFILE + RULE)
    empty.write("raw/raw.txt", "0.25")
    empty.write("e.py", CODE)
    return empty


def drawn(project, name="mine"):
    return float(project.table(name)[-1]["value"])


def test_a_figure_follows_the_input_of_the_rule_that_makes_its_file(project):
    figures = {"eigenvalues": EIGENVALUES, "declared": EXPERIMENT % ", inputs: data/made.csv"}
    for name, text in figures.items():
        project.figure(name, text)
    for value in 0.25, 0.5:
        project.write("raw/raw.txt", str(value))
        project.build(*(f"figures/{name}.pdf" for name in figures))
        assert [drawn(project, name) for name in figures] == pytest.approx([value / 2, value])
    assert "Nothing to be done" in project.build().text


def test_status_and_audit_report_a_rule_that_must_run_first(project):
    project.figure("mine", DATA)
    assert "mine: missing\n└── rule make must first make" in project.learndyn("status").text
    project.build()
    assert project.learndyn("audit").status == 0
    project.write("raw/raw.txt", "0.25\n")
    stale = project.learndyn("audit", "figures/mine.pdf")
    assert (stale.status, "rule make must first make data/made.csv" in stale.text) == (3, True)
    assert project.build().counts == {}  # the same bytes again
    project.write("raw/raw.txt", "0.5")
    project.build()
    assert drawn(project) == 0.5


def test_a_file_that_the_code_opened_needs_no_declaration(project):
    project.figure("mine", EXPERIMENT % "")
    project.build("data/made.csv")
    project.build()
    assert "Nothing to be done" in project.build().text
    project.write("raw/raw.txt", "0.5")
    project.build()
    assert drawn(project) == 0.5


def test_a_file_without_a_rule_may_have_any_time_but_not_be_missing(empty):
    empty.figure("mine", DATA)
    empty.write("data/made.csv", "t,y\n1,0.25\n")
    os.utime(empty.root / "data/made.csv", (time.time() + 9999,) * 2)
    assert empty.build().counts == {"draw": 1, "publish": 1}
    os.utime(empty.root / "data/made.csv")
    assert "Nothing to be done" in empty.build().text
    (empty.root / "data/made.csv").unlink()
    for flags in [], ["-n"]:
        outcome = empty.attempt(*flags)
        assert outcome.status != 0
        assert "mine.yaml, line 1: panels[1].curves[1].data.file: the file data/" in outcome.text
        assert "Traceback" not in outcome.text
