"""Checking that the numbers which a manuscript quotes are those its project would give now."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from learndyn import paths
from learndyn.audit import verdicts
from learndyn.audit.reading import Unreadable, read
from learndyn.files import read_or_empty
from learndyn.pipeline.publishing import numbers
from learndyn.pipeline.runner.configuration import configured


@dataclass
class QuotedNumber:
    """The verdict on one quoted value. ``quoted`` is the printed number, or a text's digest."""

    name: str
    quoted: str
    verdict: verdicts.Verdict = "read"
    causes: list[str] = field(default_factory=list)


def _changes(figure: str) -> list[str]:
    """Return the reasons why a figure's PNG, whose record holds its numbers, is stale, or []."""
    path = paths.published_path(figure, "png")
    try:
        return verdicts.changes_to(read(path).record)
    except Unreadable as reason:
        return [f"it cannot be compared with {path}: {reason}"]


def _judge(quotes: list[QuotedNumber]) -> None:
    figures = [
        figure
        for figure in numbers.figures(configured().project())
        if any(quote.name.startswith(f"{figure}.") for quote in quotes)
    ]
    changes = {figure: _changes(figure) for figure in figures}
    entries = {name: entry for f in figures for name, entry in numbers.entries_of(f).items()}
    edited = numbers.are_published() and not numbers.is_unedited(read_or_empty(numbers.TEX))
    for quote in quotes:
        for figure in figures:
            quote.causes += changes[figure] * quote.name.startswith(f"{figure}.")
        entry = entries.get(quote.name)
        if entry is None:
            quote.causes = quote.causes or ["no figure gives it any more"]
        elif (now := numbers.as_quoted(entry)) != quote.quoted:
            quote.causes.append("its text has changed" if "text" in entry else f"it is now {now}")
        quote.verdict = "stale" if quote.causes else "current"
        if edited:
            quote.verdict = "altered"
            quote.causes.append(f"{numbers.TEX} was edited, so the paper may print something else")


def audit(path: Path, quoted: Iterable[tuple[str, str]]) -> list[QuotedNumber]:
    """Return a verdict on each (name, value) that a paper quotes: "read" outside a project."""
    quotes = [QuotedNumber(*pair) for pair in sorted(quoted)]
    if quotes and (root := verdicts.root_of(path)):
        with contextlib.chdir(root):
            _judge(quotes)
    return quotes
