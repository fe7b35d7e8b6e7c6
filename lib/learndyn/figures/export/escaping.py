"""Escaping the user's text for Markdown and reStructuredText."""

import re


def as_markdown(text: str) -> str:
    """Return text on one line, with all Markdown, HTML and math syntax escaped."""
    special = r"[\\`*\[\]<>#|$&~{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=]"
    escaped = re.sub(f"({special})", r"\\\1", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)


def as_rst(text: str) -> str:
    """Return text on one line, with all reStructuredText syntax escaped."""
    return "\\ " + re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split())) if text.strip() else ""
