"""One call of ``learndyn audit``: judging its files, and collecting the report and exit code."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from learndyn.audit import display, manuscript, quoted_numbers, verdicts
from learndyn.pipeline.cache.records import Record

EXIT_CODES = {
    "stale": 3,
    "altered": 4,
    "unreadable": 5,
    "different": 6,
    "not judged": 7,
    "not recomputed": 7,
}
NO_NUMBERS = "no numbers were judged: it quotes none, or its numbers.tex came from learndyn 0.1"
RECORDS_ONLY = (
    "these verdicts judge each figure's record, not the included bytes: a picture that was edited "
    "and kept its record would pass"
)


class Audit:
    """Collects the verdicts on files. ``recompute`` computes a record's results again, if given.

    ``show`` prints, if given. With ``show_records``, the record of a figure outside a manuscript is
    shown with its verdict.
    """

    def __init__(
        self,
        recompute: Callable[[Record, Path], Mapping[str, Any]] | None,
        show_records: bool,
        show: Callable[[Any], None] | None,
    ) -> None:
        self._recompute, self._show_records = recompute, show_records
        self._show = show or (lambda _: None)
        self._shown: set[str] = set()
        self._outcomes: dict[str, list[str]] = {"files": [], "numbers": [], "recomputed": []}
        self.report: dict[str, Any] = {"files": []}

    def add(self, path: Path) -> None:
        finding = verdicts.audit(path)
        may_be_paper = finding.verdict == "unreadable" and path.suffix.lower() == ".pdf"
        paper = manuscript.search(path) if may_be_paper else manuscript.Manuscript()
        if paper.quoted or any(picture.record for picture in paper.pictures):
            self._add_manuscript(path, paper)
            return
        if paper.why_lost:
            finding.causes = [f"it holds no learndyn record; {paper.why_lost}"]
        show_record = bool(self._recompute) or self._show_records
        self._show_finding(finding, self._add_finding(finding), show_record)
        self._add_pictures_without_record(path, paper)

    def _add_manuscript(self, path: Path, paper: manuscript.Manuscript) -> None:
        """Judge a paper's figures and numbers, and show the worst verdict before the details."""
        figures = [verdicts.audit_included(path, each) for each in paper.pictures if each.record]
        recomputed = [self._add_finding(each) for each in figures]
        quotes = quoted_numbers.audit(path, paper.quoted)
        parts: dict[str, list[str]] = {
            "figures": [each.verdict for each in figures],
            "numbers": [each.verdict for each in quotes],
            "recomputed": [each.outcome for figure in recomputed for each in figure.values()],
        }
        causes, lost = ([paper.why_lost], ["unreadable"]) if paper.why_lost else ([], [])
        self._outcomes["numbers"] += parts["numbers"]
        self._outcomes["files"] += lost
        verdict = max(itertools.chain(*parts.values(), lost), key=lambda v: EXIT_CODES.get(v, 0))
        entry = {"file": str(path), "verdict": verdict, "causes": causes}
        self.report.setdefault("manuscripts", []).append(entry | {"numbers": [*map(vars, quotes)]})
        self.report["note"] = RECORDS_ONLY

        self._show(display.verdict_tree(str(path), verdict, causes + _tallies(parts)))
        for finding, results in zip(figures, recomputed, strict=True):
            self._show_finding(finding, results, show_record=bool(self._recompute))
        for quote in quotes:
            self._show(display.quote_tree(str(path), quote))
        if not quotes:
            self._show(display.plain(f"{path}: {NO_NUMBERS}"))
        self._add_pictures_without_record(path, paper)
        self._show(display.plain(f"{path}: {RECORDS_ONLY}"))

    def _add_pictures_without_record(self, path: Path, paper: manuscript.Manuscript) -> None:
        for page, name, _ in (picture for picture in paper.pictures if not picture.record):
            others = self.report.setdefault("without_record", [])
            others.append({"file": str(path), "page": page, "figure": name})
            self._show(display.plain(f"{path}, page {page}, {name}: no record, so not judged"))

    def _add_finding(self, finding: verdicts.Finding) -> Mapping[str, Any]:
        """Add a finding to the report, and return the outcomes of recomputing it, if asked."""
        recomputed: Mapping[str, Any] = {}
        if self._recompute and finding.record:
            recomputed = self._recompute(finding.record, Path(finding.file))
        self._outcomes["files"].append(finding.verdict)
        self._outcomes["recomputed"] += [result.outcome for result in recomputed.values()]
        results = {"recomputed": {key: vars(result) for key, result in recomputed.items()}}
        self.report["files"].append(vars(finding) | (results if self._recompute else {}))
        return recomputed

    def _show_finding(
        self, finding: verdicts.Finding, recomputed: Mapping[str, Any], show_record: bool
    ) -> None:
        key = finding.record["key"] if finding.record else ""
        is_first = key not in self._shown
        self._show(display.finding_tree(finding, recomputed, show_record and is_first))
        self._shown.add(key)

    def summary(self) -> str:
        return "\n".join(_tallies(self._outcomes))

    def exit_code(self) -> int:
        return max(EXIT_CODES.get(name, 0) for name in itertools.chain(*self._outcomes.values()))


def _tallies(parts: Mapping[str, Iterable[str]]) -> list[str]:
    """Return a line such as ``files: 2 current, 1 stale`` for each title that has any outcome."""
    return [
        f"{title}: {text}" for title, outcomes in parts.items() if (text := display.tally(outcomes))
    ]
