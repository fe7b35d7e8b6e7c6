"""The figure file that is extracted from a record asks for the same figure."""

import pytest

from learndyn.audit.extract import figure_file, record_in
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from sandbox import REPOSITORY

SHIPPED = {path.stem: path for path in sorted((REPOSITORY / "config/figures").glob("*.yaml"))}
LINKED = """
caption: "1.10: yes # no"
parameters: {load: 1, kappa: 0.5}
model: {eta: {formula: 1/load}, rule: {formula: h < kappa*load}}
time: {stop: {formula: 2*load}}
simulation: {N: 100}
legend: shared
panels:
  - plot: scan
    vary: {load: {start: 1, stop: 4, points: 7, markers: 3}}
    show: {formula: load*E_g, label: scaled}
    guides: {formula: 1/load + eta}
    marks: {x: 2}
  - plot: curves
    summary: runs
    curves: [{label: 'null', color: '#123456'}, {data: {file: d.csv, x: t, y: e, separator: tab}}]
  - plot: map
    across: {N: [50, 100]}
    up: {load: {start: 1, stop: 4, points: 7, markers: 3}}
    show: {formula: 'mean(E_g, load, 2*load)'}
    guides: {formula: N/50}
    contours: 0.3
    inset: {plot: histogram, bins: 5, place: upper left}
  - {plot: curves, against: R, ratio: true, sweep: {gamma: [0, 1]}, inset: {ratio: false}}
numbers:
  n: {panel: b, curve: 'null', at: 2}
  fit: {panel: d.inset, curve: 1, quantity: {formula: 'exponent(Q, 1, 2)'}}
"""


def drawn_part(layout):
    hidden = dict.fromkeys(("parameters", "links"))
    panels = [p | {"curves": [c | hidden for c in p["curves"]]} for p in layout["panels"]]
    return layout | {"panels": panels, "settings": None}


@pytest.mark.parametrize("name", [*SHIPPED, "linked"])
@pytest.mark.slow
def test_the_extracted_file_gives_the_same_layout(examples, planned, name):
    examples.write("d.csv", "t\te\n1\t2\n")
    found = planned(SHIPPED[name].read_text("utf-8") if name in SHIPPED else LINKED)
    runs = {key: found.runs[key].recipe for key in found.recipe["kinds"]}
    text = figure_file({**found.recipe, "runs": runs})
    assert drawn_part(planned(text).recipe["layout"]) == drawn_part(found.recipe["layout"])
    assert "does not hold enough" not in text
    assert "could not be checked" not in text
    assert ("#   d.csv" in text) == (name == "linked")


def test_a_record_of_format_1_gives_a_file_with_the_same_runs(empty):
    (path,) = (REPOSITORY / "tests/audit/release/format1").rglob("*.pdf")
    record = record_in(path, None)
    empty.figure("again", figure_file(record))
    asked = [run.recipe["request"] for run in plan(Project(), "again").runs.values()]
    recorded = [run["request"] for run in record["runs"].values()]
    times = [
        sorted((r["method"], r["options"].get("t", [])) for r in each) for each in (asked, recorded)
    ]
    assert times[0] == times[1]
