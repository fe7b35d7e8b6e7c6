"""Escaping the user's text for Markdown and reStructuredText."""

import re


def as_markdown(text: str) -> str:
    """Return one line in which nothing acts as Markdown, HTML or math."""
    special = r"[\\`*\[\]<>#|$&~{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=]"
    escaped = re.sub(f"({special})", r"\\\1", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)


def as_rst(text: str) -> str:
    """Return one line in which nothing acts as reStructuredText."""
    return "\\ " + re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split())) if text.strip() else ""
