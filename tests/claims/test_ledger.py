"""The verdicts on the sources' claims, the ledger that lists them, and the report."""

import importlib
import json
import re
from collections import Counter

import pytest

from learndyn.claims.claim import Claims, control, judge, near
from learndyn.claims.groups import GROUPS
from learndyn.claims.ledger import compose, surprises
from learndyn.runs.execute import execute

CAPTION = """{{ 7*7 }} <script>alert(1)</script> 5% of $x *not bold* `a`_ "it's" """


def ledger(project):
    return json.loads((project.root / "results/claims.json").read_text())


@pytest.mark.slow
def test_the_ledger_from_first_build_to_broken_solver_and_report(built):
    built.copy_package()
    assert built.build("claims").counts == {"examine": 4}
    first = ledger(built)
    verdicts = {claim["id"]: claim["verdict"] for claim in first["claims"]}
    assert Counter(name[0] for name in verdicts) == {"H": 15, "C": 22, "G": 16}
    assert {name: verdict for name, verdict in verdicts.items() if verdict != "holds"} == {
        **dict.fromkeys(["H1", "C18", "G5", "G6", "G14"], "erratum"),
        **dict.fromkeys(["H3", "H4", "H8", "H14", "C12", "G9", "G11"], "partly"),
    }
    assert all(
        c["statement"] and c["source_value"] and c["computed_value"] for c in first["claims"]
    )
    assert [entry["figure"] for entry in first["agreement"]] == ["main"]
    assert "Nothing to be done" in built.build("claims").text

    flow = (
        "lib/learndyn/theory/polar/equations.py",
        "pull - rho * (noise",
        "pull - rho * (1.1 * noise",
    )
    built.edit(*flow)
    broken = built.attempt("claims")
    assert broken.status != 0
    assert broken.counts == {"examine": 1}
    assert "C8 is 'not checked', not 'holds': a solver misses known values" in broken.text
    assert "** (expected: holds)" in (built.root / "results/claims.md").read_text()
    assert {c["verdict"] for c in ledger(built)["claims"] if c["id"][0] == "C"} == {"not checked"}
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
        ([near("a", 1, 1, 0), near("b", 1, 2, 0), control(near("c", 2, 2, 0))], "partly"),
        ([near("a", 1, 1, 0), near("b", 1, 2, 0)], "not checked"),
        ([near("a", 1, 2, 0)], "not checked"),
        ([near("a", 1, 2, 0), control(near("b", 2, 2, 0))], "erratum"),
        ([near("a", 1, 2, 0), control(near("b", 3, 2, 0))], "not checked"),
        ([], "not checked"),
    ],
)
def test_verdicts_follow_from_the_checks(checks, verdict):
    entry = judge(lambda: iter(checks))
    assert entry["verdict"] == verdict
    assert bool(entry["reason"]) == (verdict == "not checked")


@pytest.mark.parametrize("factor", [1.001, float("nan")])
@pytest.mark.parametrize("group", GROUPS)
def test_a_broken_solver_decides_no_claim(group, factor, monkeypatch):
    monkeypatch.setattr("learndyn.runs.execute.execute", lambda *given: execute(*given) * factor)
    found = importlib.import_module(f"learndyn.claims.{group}").CLAIMS.examine()
    assert {claim["verdict"] for claim in found} == {"not checked"}


def test_a_new_claim_is_listed_and_must_hold():
    claims = Claims(lambda: iter([near("known", 1, 1, 0)]))
    claims("H16", "Something new.")(lambda: (near("a", 1, float("nan"), 9) for _ in "1"))
    part = dict.fromkeys(("key", "type", "name", "code", "libraries")) | {
        "claims": claims.examine()
    }
    (said,) = surprises(json.loads(compose([part])["json"]))
    assert said == "H16 is 'not checked', not 'holds': the computation failed: it gave NaN"
