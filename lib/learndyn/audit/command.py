"""One call of ``learndyn audit``: judging its files, and collecting the report and exit code."""

import dataclasses
from collections import Counter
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
    """``recompute`` repeats a record's runs, and ``show`` prints a tree; either may be None.

    With ``show_records``, the record of a figure outside a manuscript is shown with its verdict.
    """

    def __init__(
        self,
        recompute: Callable[[Record, Path], Mapping[str, Any]] | None,
        show_records: bool,
        show: Callable[[Any], None] | None,
    ) -> None:
        self._recompute, self._show_records, self._show = (
            recompute,
            show_records,
            show or (lambda _: None),
        )
        self._shown: set[str] = set()
        self._files, self._numbers, self._recomputed = (
            Counter[str](),
            Counter[str](),
            Counter[str](),
        )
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
        self._show(self._tree(finding, self._count(finding), show_record))
        self._without_record(path, paper)

    def _add_manuscript(self, path: Path, paper: manuscript.Manuscript) -> None:
        """Judge all its figures and numbers, so that the verdict on the whole can come first."""
        figures = [verdicts.audit_included(path, each) for each in paper.pictures if each.record]
        recomputed = [self._count(each) for each in figures]
        quotes = quoted_numbers.audit(path, paper.quoted)
        self._numbers.update(each.verdict for each in quotes)
        parts: dict[str, list[str]] = {
            "figures": [each.verdict for each in figures],
            "numbers": [each.verdict for each in quotes],
            "recomputed": [each.outcome for figure in recomputed for each in figure.values()],
        }
        outcomes = [each for part in parts.values() for each in part]
        outcomes += ["unreadable"] * bool(paper.why_lost)
        self._files.update(["unreadable"] * bool(paper.why_lost))
        verdict = max(outcomes, key=lambda each: EXIT_CODES.get(each, 0))
        causes = [paper.why_lost] if paper.why_lost else []
        entry = {"file": str(path), "verdict": verdict, "causes": causes}
        self.report.setdefault("manuscripts", []).append(entry | {"numbers": [*map(vars, quotes)]})
        self.report["note"] = RECORDS_ONLY

        self._show(display.manuscript_tree(str(path), verdict, causes, _tallies(parts)))
        for finding, results in zip(figures, recomputed, strict=True):
            self._show(self._tree(finding, results, show_record=bool(self._recompute)))
        for quote in quotes:
            self._show(display.quote_tree(str(path), quote))
        if not quotes:
            self._show(display.plain(f"{path}: {NO_NUMBERS}"))
        self._without_record(path, paper)
        self._show(display.plain(f"{path}: {RECORDS_ONLY}"))

    def _without_record(self, path: Path, paper: manuscript.Manuscript) -> None:
        for page, name, _ in (picture for picture in paper.pictures if not picture.record):
            others = self.report.setdefault("without_record", [])
            others.append({"file": str(path), "page": page, "figure": name})
            self._show(display.plain(f"{path}, page {page}, {name}: no record, so not judged"))

    def _count(self, finding: verdicts.Finding) -> Mapping[str, Any]:
        """Add a finding to the report, and return the outcomes of recomputing it, if asked."""
        recomputed: Mapping[str, Any] = {}
        if self._recompute and finding.record:
            recomputed = self._recompute(finding.record, Path(finding.file))
        self._files.update([finding.verdict])
        self._recomputed.update(result.outcome for result in recomputed.values())
        results = {key: dataclasses.asdict(result) for key, result in recomputed.items()}
        self.report["files"].append(
            vars(finding) | ({"recomputed": results} if self._recompute else {})
        )
        return recomputed

    def _tree(
        self, finding: verdicts.Finding, recomputed: Mapping[str, Any], show_record: bool
    ) -> Any:
        key = finding.record["key"] if finding.record else ""
        tree = display.finding_tree(finding, recomputed, show_record and key not in self._shown)
        self._shown.add(key)
        return tree

    def summary(self) -> str:
        counts = {"files": self._files, "numbers": self._numbers, "recomputed": self._recomputed}
        return "\n".join(_tallies({title: counter.elements() for title, counter in counts.items()}))

    def exit_code(self) -> int:
        return max(
            EXIT_CODES.get(name, 0) for name in self._files + self._numbers + self._recomputed
        )


def _tallies(parts: Mapping[str, Iterable[str]]) -> list[str]:
    """Return a line such as ``files: 2 current, 1 stale`` for each part that has any outcome."""
    return [
        f"{title}: {text}" for title, outcomes in parts.items() if (text := display.tally(outcomes))
    ]
