"""The ledger and the report."""

import json
import re
from collections import Counter

import pytest

from learndyn.cache.plan import plan
from learndyn.claims import agreement
from learndyn.claims.claim import control, judge, near
from learndyn.execute import execute
from learndyn.figurefile.project import Project
from sandbox import MAIN

CAPTION = """{{ 7*7 }} <script>alert(1)</script> 5% of $x *not bold* `a`_ "it's" """


def ledger(project):
    return json.loads((project.root / "results/claims.json").read_text())


def test_the_ledger_from_first_build_to_broken_solver_and_report(built):
    built.own_code()
    assert built.build("claims").counts == {"examine": 6}
    first = ledger(built)
    verdicts = {claim["id"]: claim["verdict"] for claim in first["claims"]}
    assert Counter(name[0] for name in verdicts) == {"H": 15, "C": 22, "G": 16}
    assert {name: verdict for name, verdict in verdicts.items() if verdict != "holds"} == {
        **dict.fromkeys(["H1", "H4", "H8", "C18", "G5", "G6", "G14"], "erratum"),
        **dict.fromkeys(["H3", "H14", "C12", "G9", "G11"], "partly"),
    }
    assert all(
        c["statement"] and c["source_value"] and c["computed_value"] for c in first["claims"]
    )
    assert [entry["figure"] for entry in first["agreement"]] == ["main"]
    assert "Nothing to be done" in built.build("claims").text

    flow = (
        "lib/learndyn/theory/perceptron/flow.py",
        "pull - rho * noise",
        "pull - 1.1 * rho * noise",
    )
    built.edit(*flow)
    broken = built.attempt("claims")
    assert broken.status != 0
    assert broken.counts == {"examine": 2}
    assert "C8 is 'erratum', not 'holds'" in broken.text
    assert "**erratum** (expected: holds)" in (built.root / "results/claims.md").read_text()
    assert built.attempt("claims").status != 0

    built.edit(flow[0], flow[2], flow[1])
    assert built.build("claims").counts == {}
    assert ledger(built) == first

    # The report is asked for while a figure is stale, and must not show it so.
    built.edit("config/figures/main.yaml", "Two sizes.", json.dumps(CAPTION))
    assert built.build("--report", "report.html").counts == {"draw": 1, "publish": 1}
    page = (built.root / "report.html").read_text()
    assert "{{ 7*7 }} &lt;script&gt;alert(1)&lt;/script&gt; 5% of $x *not bold* `a`_" in page
    assert "<script>alert" not in page
    for words in "gamma: 0.5", "main.csv", "other.png", "claims.md", "H1, erratum":
        assert words in page
    assert not re.search(r"<(script|link)[^>]*(src|href)=\"http", page)


@pytest.mark.parametrize(
    ("checks", "verdict"),
    [
        ([near("a", 1, 1, 0)], "holds"),
        ([near("a", 1, 1, 0), near("b", 1, 2, 0)], "partly"),
        ([near("a", 1, float("nan"), 9)], "erratum"),
        ([near("a", 1, 2, 0), control(near("b", 2, 2, 0))], "erratum"),
        ([near("a", 1, 2, 0), control(near("b", 3, 2, 0))], "not checked"),
        ([], "not checked"),
    ],
)
def test_verdicts_follow_from_the_checks(checks, verdict):
    entry = judge(lambda: iter(checks))
    assert entry["verdict"] == verdict
    assert bool(entry["reason"]) == (verdict == "not checked")


@pytest.mark.parametrize(
    "panel", ["plot: curves", "plot: fields", "{plot: scan, vary: {eta: [1, 2]}}"]
)
def test_agreement_flags_a_theory_that_is_a_little_wrong(empty, panel):
    start = MAIN.partition("panels")[0].replace("N: 100, runs: 2", "N: 1000, runs: 64")
    empty.figure("main", f"{start}model.alpha: 1\npanels:\n  - {panel}\n")
    found = plan(Project(), "main")
    panels, runs = found.recipe["layout"]["panels"], {}
    for key, run in found.runs.items():
        runs[key] = execute(run.request)
    assert agreement.examine(panels, runs)["verdict"] == "agree"
    factor = 1.1 if "fields" in panel else 1.02
    wrong = {key: run if "run" in run.dims else run * factor for key, run in runs.items()}
    assert agreement.examine(panels, wrong)["verdict"] == "disagree"
