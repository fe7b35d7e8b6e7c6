"""Keeping users' text as text in the markup of galleries, ledgers and reports."""

import re

MATH = re.compile(r"((?<!\\)\$(?=\S)[^$\n]+(?<=[^\s\\])\$(?!\d))")
"""As in Markdown, math has no space just inside its dollars and no digit just after them, so that
"$5 or $6" stays as it is."""


def as_markdown(text: str) -> str:
    """Return one line in which nothing acts as Markdown, HTML or math."""
    special = r"[\\`*\[\]<>#|$&~{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=]"
    escaped = re.sub(f"({special})", r"\\\1", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)


def as_rst(text: str) -> str:
    """Return one line in which nothing acts as reStructuredText."""
    return "\\ " + re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split())) if text.strip() else ""
