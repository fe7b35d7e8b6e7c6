"""Showing the audit's findings as trees. Every string is printed literally, never as markup."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from rich.text import Text
from rich.tree import Tree

from learndyn.audit.quoted_numbers import QuotedNumber
from learndyn.audit.verdicts import OUTCOMES, VERDICTS, BuildForecast, Finding, ManuscriptFinding
from learndyn.figures.export.brief import brief, printable
from learndyn.figures.spec.numbers import TEXTS
from learndyn.models.base import as_list
from learndyn.pipeline.cache.records import Record, RunRecord, runs_in
from learndyn.pipeline.jobs import disagreement
from learndyn.runs.searches import SEARCH, found_in_record

COLOURS = {"current": "green", "read": "green", "stale": "yellow", "missing": "yellow"}
JOBS = {"draw": "plot", "publish": "copy to figures/"}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def verdict_tree(
    name: str, verdict: str, lines: Iterable[str], style: str = "bold", remark: str = ""
) -> Tree:
    """Return a tree with the headline ``name: verdict`` and any remark, above these lines."""
    words = "record read (no project here to compare with)" if verdict == "read" else verdict
    coloured = plain(words, COLOURS.get(verdict, "red"))
    tree = Tree(Text.assemble(plain(name, "bold"), ": ", coloured, plain(remark)))
    for line in lines:
        tree.add(plain(line, style))
    return tree


def tally(outcomes: Iterable[str]) -> str:
    """Count verdicts or outcomes of recomputing, as in ``2 current, 1 stale``."""
    counts = Counter(outcomes)
    return ", ".join(f"{counts[name]} {name}" for name in (*VERDICTS, *OUTCOMES) if counts[name])


def quote_tree(manuscript: str, quote: QuotedNumber) -> Tree:
    is_text = quote.name.rpartition(".")[2] in TEXTS
    what = f"text {quote.name}" if is_text else f"number {quote.name} = {quote.quoted}"
    return verdict_tree(f"{manuscript}, {what}", quote.verdict, quote.causes)


def _listed(values: Mapping[str, Any]) -> str:
    return brief(dict(values))[1:-1]


def _software(tree: Tree, records: list[Record]) -> None:
    code = sorted({item for record in records for item in record["code"].items()})
    libraries = sorted({item for record in records for item in record["libraries"].items()})
    branch = tree.add(plain(f"code of learndyn {records[0]['version']}"))
    folders: dict[str, list[str]] = {}
    for name, digest in code:
        folder, _, module = (
            ("your files", "", name) if name.endswith(".py") else name.rpartition(".")
        )
        folders.setdefault(folder, []).append(f"{module}@{digest[:7]}")
    for folder, modules in folders.items():
        branch.add(plain(f"{folder}: {', '.join(modules)}"))
    read = {name for r in records for name in (*r.get("inputs", ()), *r.get("reads", ()))}
    if other_reads := sorted(name for name in read if not name.startswith("module ")):
        tree.add(plain(f"also read: {', '.join(other_reads)}"))
    tree.add(plain(f"libraries: {', '.join(' '.join(library) for library in libraries)}"))


def _run(
    tree: Tree, record: RunRecord, title: str, recomputed: Mapping[str, Any], seen: set[str]
) -> None:
    if record["key"] in seen:
        tree.add(plain(f"{title}{record['key']}, as above"))
        return
    seen.add(record["key"])
    request = record["request"]
    branch = tree.add(
        plain(f"{title}{request['kind']} {record['key']}, method {request['method']}")
    )
    searched = found_in_record(record) if request["method"] == SEARCH else ()
    model = {key: value for key, value in request["model"].items() if key not in searched}
    branch.add(plain(f"{request['network']}: {_listed(model)}"))
    options = request["options"] | dict(request["over"])
    if options:
        branch.add(plain(_listed(options)))
    for name, entry in sorted(record.get("numbers", {}).items()):
        values = as_list(entry.get("values", entry.get("value")))
        shown = (f"{x:.4g}" if isinstance(x, float) else brief(x) for x in values)
        branch.add(plain(f"found {name}: {', '.join(shown)}"))
    for search in record.get("runs", {}).values():
        _run(branch, search, f"{', '.join(found_in_record(search))} from ", recomputed, seen)
    for warning in record["warnings"]:
        branch.add(plain(f"warning: {warning}", "yellow"))
    if record["key"] in recomputed:
        branch.add(_recomputation_line("recomputed", recomputed[record["key"]]))


def _recomputation_line(what: str, result: Any) -> Text:
    colour = "green" if result.outcome in ("identical", "equal") else "red"
    words = result.outcome if result.outcome.startswith("not") else f"{what}: {result.outcome}"
    return plain("; ".join([words, *result.notes]), colour)


def finding_tree(finding: Finding, recomputed: Mapping[str, Any], show_record: bool) -> Tree:
    """Return the verdict and its causes, and with ``show_record`` also the record."""
    name, record = finding.file, finding.record
    if isinstance(finding, ManuscriptFinding):
        recorded_name = record["name"] if record and record["type"] == "figure" else "a figure"
        name = f"{name}, page {finding.page}, {finding.figure or recorded_name}"
    if finding.verdict == "unreadable":
        return verdict_tree(name, finding.verdict, [], remark=f": {finding.causes[0]}")
    outcomes = tally(result.outcome for result in recomputed.values())
    remark = f"; recomputed: {outcomes}" if recomputed else ""
    tree = verdict_tree(name, finding.verdict, finding.causes, remark=remark)
    if record is None:
        return tree
    agreement = record.get("agreement") if record["type"] == "figure" else None
    if agreement and (agreement["verdict"] in ("disagree", "not Gaussian") or show_record):
        colour = "yellow" if agreement["verdict"] == "disagree" else ""
        tree.add(plain(disagreement.describe(agreement), colour))
    if not show_record:
        return tree
    if record["type"] == "run":
        _run(tree, record, "", recomputed, set())
        _software(tree, [record, *runs_in(record)])
        return tree
    figure = tree.add(plain(f"figure {record['name']} {record['key']}"))
    if caption := record["layout"]["page"]["caption"]:
        figure.add(plain(f"caption: {caption}"))
    if record["override"]:
        figure.add(plain(f"overridden by --config or a configfile: {_listed(record['override'])}"))
    for warning in record.get("warnings", ()):
        figure.add(plain(f"warning: {warning}", "yellow"))
    for name, entry in record.get("numbers", {}).items():
        if "value" in entry:
            figure.add(plain(f"number {name}: {_listed(entry)}"))
    seen: set[str] = set()
    for number, panel in enumerate(record["layout"]["panels"], start=1):
        shown = brief(panel["options"]["show"]) if "show" in panel["options"] else ""
        branch = figure.add(plain(f"panel {number}: {panel['plot']} {shown}"))
        for curve in panel["curves"]:
            if data := curve.get("data"):
                origin = f"{data['path']}@{data['digest'][:7]}"
                branch.add(plain(f"data: {len(data['x'])} rows of {origin}"))
            for path, digest in curve.get("files", ()):
                branch.add(plain(f"eigenvalues of {path}@{digest[:7]}"))
            for use in curve["uses"]:
                title = f"{curve['name']}: " if curve["name"] else ""
                _run(branch, record["runs"][use["run"]], title, recomputed, seen)
    if "plot" in recomputed:
        figure.add(_recomputation_line("redrawn", recomputed["plot"]))
    if not isinstance(finding, ManuscriptFinding):
        _software(tree, [record, *runs_in(record)])
    return tree


def summary_tree(forecast: BuildForecast) -> Tree:
    """Return a figure's status (current, stale, ...) and its caption, or why it is invalid."""
    lines = forecast.causes if forecast.state == "invalid" else filter(None, [forecast.caption])
    return verdict_tree(forecast.name, forecast.state, lines, style="")


def forecast_tree(forecast: BuildForecast) -> Tree:
    """Return a figure's status (current, stale, ...), the causes, and the jobs a build will run."""
    jobs = ", ".join(JOBS.get(job) or f"{count} {job}" for job, count in forecast.jobs.items())
    lines = [*forecast.causes, f"will run: {jobs}"] if jobs else forecast.causes
    return verdict_tree(forecast.name, forecast.state, lines, style="")
