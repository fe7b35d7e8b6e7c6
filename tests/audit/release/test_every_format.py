"""A figure and its runs, as each format of record stored them, are read and recomputed."""

import json
import shutil
from pathlib import Path

import pytest

from learndyn.pipeline.cache.records import FORMAT
from sandbox import FORMATS, Sandbox


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_figure(number, tmp_path):
    alone = Sandbox(
        shutil.copytree(Path(__file__).parent / f"format{number}/stored", tmp_path / "a")
    )
    files = [*(f"sample.{extension}" for extension in FORMATS), *alone.root.glob("runs/*.nc")]
    assert len(files) > len(FORMATS)
    read = alone.learndyn("audit", *files)
    assert (read.status, read.text.splitlines()[-1]) == (0, f"files: {len(files)} read")
    again = alone.learndyn("audit", "sample.pdf", "--recompute", "--json", "--limit", "runs=9")
    (entry,) = json.loads(again.text)["files"]
    assert (again.status, entry["record"]["format"]) == (0, number)
    assert entry["recomputed"].keys() >= entry["record"]["runs"].keys()
    assert {each["outcome"] for each in entry["recomputed"].values()} <= {"identical", "equal"}


def test_a_stored_paper_with_data_formulas_and_numbers(tmp_path):
    alone = Sandbox(shutil.copytree(Path(__file__).parent / "format2/paper", tmp_path / "a"))
    again = alone.learndyn("audit", "paper.pdf", "--recompute", "--json", "--code", "walk.py")
    (entry,) = json.loads(again.text)["files"]
    assert (again.status, entry["verdict"], len(entry["recomputed"].keys() - {"plot"})) == (
        0,
        "read",
        7,
    )
    assert {each["outcome"] for each in entry["recomputed"].values()} <= {"identical", "equal"}
    assert "eta: {formula: 1/load}" in alone.learndyn("extract", "paper.pdf").text
