"""The user's own rules, settings and flags work beside learndyn's."""

import json
import os

import pytest

from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.pipeline.scaffold import SNAKEFILE
from sandbox import Sandbox

PLOT = {"draw": 1, "publish": 1}
OWN = """
configfile: "my.yaml"

BUILD = FORMATS = LEDGER = "mine"

rule manuscript:
    input: "paper.tex", "figures/main.pdf", "figures/sketch.pdf", "figures/photo.png", "notes/a/b"
    output: "paper.pdf"
    params: journal=config["journal"]
    shell: "(cat {input}; echo {params.journal}) > {output}"

rule sketch:
    input: "tikz/{name}.tex"
    output: "figures/{name}.pdf"
    shell: "cp {input} {output}"

rule note:
    output: "notes/{key}"
    shell: "touch {output}"
"""


@pytest.fixture
def paper(built):
    built.write("Snakefile", SNAKEFILE + OWN)
    built.write("my.yaml", "journal: PRE\nseed: 1\n")
    for file in "paper.tex", "tikz/sketch.tex", "figures/photo.png":
        built.write(file, "mine")
    return built


@pytest.mark.slow
def test_a_user_rule_reruns_when_a_figure_changes(paper):
    def manuscript():
        return (paper.root / "paper.pdf").read_bytes()

    assert paper.build("paper.pdf").counts == {}
    assert paper.published()["pdf"] in manuscript()
    assert "Nothing to be done" in paper.build("paper.pdf").text
    assert paper.learndyn("audit").status == 0

    paper.edit("config/figures/main.yaml", "Two sizes.", "Two sets.")
    assert paper.build("paper.pdf").counts == PLOT
    assert paper.published()["pdf"] in manuscript()
    paper.build("paper.pdf", "--config", "journal=JPA", "seed=2")
    assert manuscript().endswith(b"JPA\n")
    assert "rule manuscript" in paper.build("paper.pdf", "-nR", "draw").text

    (paper.root / "config/figures/main.yaml").rename(paper.root / "config/figures/mein.yaml")
    orphan = paper.attempt("paper.pdf")
    assert orphan.status != 0
    assert "unknown target 'figures/main.pdf'; did you mean 'figures/mein.pdf'" in orphan.text


def test_a_configfile_may_override_but_not_misspell(paper):
    paper.write("my.yaml", "journal: PRE\nsimulation.N: 50\n")
    assert paper.build("some", "-n").counts == {"simulation": 2, **PLOT}
    paper.write("my.yaml", "journal: PRE\nmodle: {gamma: 1}\n")
    outcome = paper.attempt("some")
    assert outcome.status != 0
    assert "my.yaml: modle: unknown key 'modle'; did you mean 'model'?" in outcome.text


def test_the_project_config_may_hold_keys_of_the_user(empty):
    empty.write("config/config.yaml", "journal: PRE\nlimits: {runs: 7}\n")
    assert Project().config.limits.runs == 7
    empty.write("config/config.yaml", "limts: {runs: 7}\n")
    with pytest.raises(InputError, match="did you mean 'limits'"):
        Project()


@pytest.mark.parametrize(
    ("flags", "jobs"),
    [
        (["-npF"], {"theory": 3, "simulation": 2, "draw": 2, "publish": 2}),
        (["-nR", "draw"], {"draw": 2, "publish": 2}),
        (["-nf", "figures/main.pdf"], {"publish": 1}),
    ],
)
def test_combined_short_flags_are_understood(built, flags, jobs):
    assert built.build(*flags).counts == jobs


def test_a_dry_run_leaves_a_stale_figure_as_it_is(built):
    built.edit("config/figures/main.yaml", "Two sizes.", "Two sets.")
    before = {path: path.stat().st_mtime_ns for path in built.root.glob("figures/*")}
    assert built.build("-n").counts == PLOT
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_cores_come_from_flags_and_profiles(built):
    built.write("profiles/mine/config.yaml", "cores: 7\n")
    for flags, cores in (["-j1"], 1), (["--profile", "profiles/mine"], 7):
        assert f"Provided cores: {cores}" in built.build("-f", "figures/main.pdf", *flags).text


def test_software_deployment_does_not_move_jobs_to_another_environment(built):
    """This conda can say where it is, but makes and activates no environment."""
    answer = json.dumps({"platform": "any", "conda_prefix": "/nowhere"})
    built.write("bin/conda", f"#!/bin/sh\ntest $1 = info && echo '{answer}'\n")
    (built.root / "bin/conda").chmod(0o755)
    built.environment["PATH"] = f"{built.root / 'bin'}:{os.environ['PATH']}"
    assert built.build("-f", "figures/main.pdf", "--sdm", "conda").counts == {"publish": 1}


def test_a_project_builds_from_another_folder(built):
    built.edit("config/figures/main.yaml", "Two sizes.", "Two sets.")
    built.write("Snakefile", SNAKEFILE)
    outside = Sandbox(built.root.parent)
    flags = "-s", "project/Snakefile", "-d", "project", "--report", "r.html"
    assert outside.build("some", *flags).counts == PLOT
    (page,) = outside.root.rglob("r.html")
    assert "Two sets" in page.read_text()


@pytest.mark.slow
def test_every_command_sees_the_configfile(paper):
    paper.write("my.yaml", "journal: PRE\nmodel: {teacher.flip: 0.3}\nlists: {mine: [other]}\n")
    assert "other: stale" in paper.learndyn("status", "mine").text
    paper.build()
    assert paper.learndyn("audit").status == 0
    paper.learndyn("gc", "--delete")
    assert "Nothing to be done" in paper.build().text


def test_a_dry_run_gives_the_true_reason_for_a_job(built):
    run = next(built.root.glob("results/runs/theory/*.nc"))
    run.write_bytes(b"damaged")
    text = built.build("-n").text
    assert f"Reason: Missing output files: results/jobs/{run.stem}/valid-theory" in text
    assert "Forced execution" not in text
    assert run.read_bytes() == b"damaged"


def test_an_outdated_profile_is_reported_with_the_upgrade_step(built):
    built.write("profiles/default/config.yaml", "scheduler: greedy\nnolock: true\n")
    assert "delete it, and run learndyn init ." in built.attempt().text
    (built.root / "profiles/default/config.yaml").unlink()
    built.learndyn("init", ".")
    assert "Nothing to be done" in built.build().text
