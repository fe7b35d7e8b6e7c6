"""One call of ``learndyn audit``: its files in turn, and what is said of them."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from learndyn.audit import display, manuscript, verdicts
from learndyn.cache.records import Record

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
        self.outcomes = Counter[str]()
        self.report: dict[str, Any] = {"files": []}

    def add(self, path: Path) -> None:
        finding = verdicts.audit(path)
        inside = finding.verdict == "unreadable" and path.suffix.lower() == ".pdf"
        pictures = manuscript.pictures(path) if inside else []
        ours: list[verdicts.Finding]
        ours = [verdicts.audit_included(path, each) for each in pictures if each.record]
        for each in ours or [finding]:
            self._tell(each, whole=bool(self._again) or (self._whole and not ours))
        for page, name, _ in (each for each in pictures if not each.record):
            others = self.report.setdefault("without_record", [])
            others.append({"file": str(path), "page": page, "figure": name})
            self._show(display.plain(f"{path}, page {page}, {name}: no record, so not judged"))
        if ours:
            self.report["note"] = RECORDS_ONLY
            self._show(display.plain(f"{path}: {RECORDS_ONLY}"))

    def _tell(self, finding: verdicts.Finding, whole: bool) -> None:
        repeats = self._again(finding.record) if self._again and finding.record else {}
        self.outcomes.update([finding.verdict, *(each.outcome for each in repeats.values())])
        results = {key: dataclasses.asdict(each) for key, each in repeats.items()}
        self.report["files"].append(
            vars(finding) | ({"recomputed": results} if self._again else {})
        )
        key = finding.record["key"] if finding.record else ""
        self._show(display.finding_tree(finding, repeats, whole and key not in self._shown))
        self._shown.add(key)

    def summary(self) -> str:
        lines = []
        for title, names in ("files", verdicts.VERDICTS), ("recomputed", verdicts.OUTCOMES):
            if counts := [f"{self.outcomes[name]} {name}" for name in names if self.outcomes[name]]:
                lines.append(f"{title}: {', '.join(counts)}")
        return "\n".join(lines)
