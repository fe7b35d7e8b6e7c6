"""One call of ``learndyn audit``: its files in turn, and what is said of them."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from learndyn.audit import display, manuscript, quoted, verdicts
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
    """``again`` recomputes a record, and ``show`` prints a line or a tree; either may be None.

    With ``whole``, a figure's record is shown beside its verdict, unless it is in a manuscript.
    """

    def __init__(
        self,
        again: Callable[[Record], Mapping[str, Any]] | None,
        whole: bool,
        show: Callable[[Any], None] | None,
    ) -> None:
        self._again, self._whole, self._show = again, whole, show or (lambda _: None)
        self._shown: set[str] = set()
        self._files, self._numbers, self._repeats = Counter[str](), Counter[str](), Counter[str]()
        self.report: dict[str, Any] = {"files": []}

    def add(self, path: Path) -> None:
        finding = verdicts.audit(path)
        inside = finding.verdict == "unreadable" and path.suffix.lower() == ".pdf"
        paper = manuscript.search(path) if inside else manuscript.Manuscript()
        if paper.quoted or any(each.record for each in paper.pictures):
            self._add_manuscript(path, paper)
            return
        if paper.loss:
            finding.causes = [f"it holds no learndyn record; {paper.loss}"]
        whole = bool(self._again) or self._whole
        self._show(self._tree(finding, self._count(finding), whole))
        self._without_record(path, paper)

    def _add_manuscript(self, path: Path, paper: manuscript.Manuscript) -> None:
        """Judge all its figures and numbers, so that the verdict on the whole can come first."""
        figures = [verdicts.audit_included(path, each) for each in paper.pictures if each.record]
        repeats = [self._count(each) for each in figures]
        quotes = quoted.audit(path, paper.quoted)
        self._numbers.update(each.verdict for each in quotes)
        parts: dict[str, list[str]] = {
            "figures": [each.verdict for each in figures],
            "numbers": [each.verdict for each in quotes],
            "recomputed": [each.outcome for found in repeats for each in found.values()],
        }
        outcomes = [each for part in parts.values() for each in part]
        outcomes += ["unreadable"] * bool(paper.loss)
        self._files.update(["unreadable"] * bool(paper.loss))
        verdict = max(outcomes, key=lambda each: EXIT_CODES.get(each, 0))
        causes = [paper.loss] if paper.loss else []
        entry = {"file": str(path), "verdict": verdict, "causes": causes}
        self.report.setdefault("manuscripts", []).append(entry | {"numbers": [*map(vars, quotes)]})
        self.report["note"] = RECORDS_ONLY

        self._show(display.manuscript_tree(str(path), verdict, causes, _tallies(parts)))
        for finding, found in zip(figures, repeats, strict=True):
            self._show(self._tree(finding, found, whole=bool(self._again)))
        for quote in quotes:
            self._show(display.quote_tree(str(path), quote))
        if not quotes:
            self._show(display.plain(f"{path}: {NO_NUMBERS}"))
        self._without_record(path, paper)
        self._show(display.plain(f"{path}: {RECORDS_ONLY}"))

    def _without_record(self, path: Path, paper: manuscript.Manuscript) -> None:
        for page, name, _ in (each for each in paper.pictures if not each.record):
            others = self.report.setdefault("without_record", [])
            others.append({"file": str(path), "page": page, "figure": name})
            self._show(display.plain(f"{path}, page {page}, {name}: no record, so not judged"))

    def _count(self, finding: verdicts.Finding) -> Mapping[str, Any]:
        """Add a finding to the report, and return the outcomes of recomputing it, if asked."""
        repeats = self._again(finding.record) if self._again and finding.record else {}
        self._files.update([finding.verdict])
        self._repeats.update(each.outcome for each in repeats.values())
        results = {key: dataclasses.asdict(each) for key, each in repeats.items()}
        self.report["files"].append(
            vars(finding) | ({"recomputed": results} if self._again else {})
        )
        return repeats

    def _tree(self, finding: verdicts.Finding, repeats: Mapping[str, Any], whole: bool) -> Any:
        key = finding.record["key"] if finding.record else ""
        tree = display.finding_tree(finding, repeats, whole and key not in self._shown)
        self._shown.add(key)
        return tree

    def summary(self) -> str:
        counts = {"files": self._files, "numbers": self._numbers, "recomputed": self._repeats}
        return "\n".join(_tallies({title: each.elements() for title, each in counts.items()}))

    def exit_code(self) -> int:
        return max(EXIT_CODES.get(each, 0) for each in self._files + self._numbers + self._repeats)


def _tallies(parts: Mapping[str, Iterable[str]]) -> list[str]:
    """Return a line such as ``files: 2 current, 1 stale`` for each part that has any outcome."""
    return [f"{title}: {text}" for title, each in parts.items() if (text := display.tally(each))]
