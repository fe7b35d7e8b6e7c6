"""A figure of a `Learner` or of a data set, through the build and the audit."""

import shutil

import numpy as np
import pytest

from learndyn.pipeline.scaffold import SNAKEFILE
from sandbox import Sandbox

pytestmark = pytest.mark.slow

RULE = """
rule make:
    input: "raw.csv"
    output: "data/rows.csv"
    shell: "cp {input} {output}"
"""
ROWS = """\
network: learner
model:
  loss: {formula: log(1 + exp(-label*x1))}
  eta: 0.5
  Q0: 0
  dataset: {file: data/rows.csv, cluster: kind, labels: {a: 1, b: -1}}
time: [0, 5, 40, 400]
simulation: {runs: 16}
panels: [{plot: curves}]
"""
FORMULAS = """\
network: learner
parameters: {a: 0.5}
model:
  loss: {formula: 'x1^2*(Q[1,1] - 2)/2*a'}
  measure: {along: {formula: a*x1*y1}}
  spikes: [2]
  R0: 0.1
  eta: 0.2
  test: {loss: {formula: x1^2*a}}
time: [0, 1]
simulation: {N: 100, runs: 2}
panels:
  - {plot: curves, show: [E_g, along]}
  - {plot: scan, vary: {a: [0.2, 0.5]}, model: {gradient: [{formula: a*x1}]}}
"""


def table(seed):
    """Twenty rows of 24 inputs, few enough to be fitted, as no Gaussian equivalent is."""
    inputs = np.random.default_rng(seed).standard_normal((20, 24)).round(2)
    header = ",".join(["kind", *(f"x{j}" for j in range(24))])
    return "\n".join(
        [header, *(",".join(["ab"[i % 2], *map(str, row)]) for i, row in enumerate(inputs))]
    )


def test_a_data_set_comes_from_a_rule_and_is_followed(empty, tmp_path):
    empty.write("Snakefile", SNAKEFILE + RULE)
    empty.write("raw.csv", table(0))
    empty.figure("main", ROWS)
    assert empty.learndyn("gc").status == 0
    built = empty.build()
    assert "disagree" not in built.text
    first, audit = (
        empty.values("theory"),
        empty.learndyn("audit", "figures/main.pdf", "--recompute"),
    )
    assert (audit.status, "not Gaussian" in audit.text) == (0, True)
    outside = Sandbox(tmp_path / "outside")
    outside.write("main.pdf", "")
    shutil.copy(empty.root / "figures/main.pdf", outside.root)
    assert (
        "the file data/rows.csv is missing"
        in outside.learndyn("audit", "main.pdf", "--recompute").text
    )
    empty.write("data/rows.csv", table(1))
    assert "file data/rows.csv changed" in empty.learndyn("audit", "figures/main.pdf").text
    empty.write("raw.csv", table(2))
    assert empty.build().counts == built.counts
    assert empty.values("theory") != first


def test_the_formulas_of_a_learner_recompute_from_a_lone_pdf(empty, tmp_path):
    empty.figure("main", FORMULAS)
    empty.build()
    outside = Sandbox.create(tmp_path / "outside")
    shutil.copy(empty.root / "figures/main.pdf", outside.root / "sent.pdf")
    audit = outside.learndyn("audit", "sent.pdf", "--recompute")
    assert "recomputed: 6 identical" in audit.text
