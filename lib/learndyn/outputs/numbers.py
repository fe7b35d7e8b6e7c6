"""figures/numbers.tex and numbers.json, which always follow from the published figures."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from learndyn import paths
from learndyn.cache import seal
from learndyn.cache.records import FIELD, encode
from learndyn.exceptions import InputError
from learndyn.figurefile.project import Project
from learndyn.figurefile.yamlfile import YamlFile
from learndyn.files import as_committed
from learndyn.outputs import keeping
from learndyn.sources import digest
from learndyn.text.latex import as_latex, rounded

TEX, JSON = FILES = tuple(paths.PUBLISHED / f"numbers.{each}" for each in ("tex", "json"))

PREAMBLE = r"""% Written by learndyn. \input this file, and quote with \result{FIGURE.NAME}.
\DeclareRobustCommand*\result[1]{\ifcsname learndyn:\detokenize{#1}\endcsname
  \csname learndyn:\detokenize{#1}\expandafter\endcsname\else
  \PackageError{learndyn}{No result is named \detokenize{#1}}{See numbers in the figure file.}\fi}
\def\learndynresult#1{\expandafter\gdef\csname learndyn:\detokenize{#1}\endcsname}
"""


def figures(project: Project) -> list[str]:
    """Return the figures whose files have the key ``numbers``. No other file need be valid."""
    found = []
    for path in paths.figure_files():
        text = path.read_bytes() if path.is_file() else b""
        if b"numbers" in text:
            try:
                data = YamlFile(path, project.config.limits).data
                has_numbers = isinstance(data, dict) and data.get("numbers") is not None
            except InputError:  # which planning it will report
                has_numbers = bool(re.search(rb"(?m)^numbers *:", text))
            found += [path.stem] * has_numbers
    return list(dict.fromkeys(found))


def _published(name: str) -> Mapping[str, Any]:
    from PIL import Image

    try:
        with Image.open(paths.published_path(name, "png"), formats=["PNG"]) as image:
            return json.loads(image.info[FIELD]).get("numbers", {})
    except (OSError, KeyError, ValueError):
        return {}


def expected(project: Project) -> dict[Path, bytes]:
    """Return both files, from the records of the figures that are in figures/ now."""
    entries: dict[str, Any] = {}
    for figure in figures(project):
        for name, entry in _published(figure).items():
            if entries.setdefault(f"{figure}.{name}", entry) is not entry:
                raise InputError(f"two figures give the number {figure}.{name}: rename one")
    lines = [PREAMBLE]
    for name, entry in sorted(entries.items()):
        text = as_latex(entry["text"]) if "text" in entry else rounded(**entry)
        lines.append(f"\\learndynresult{{{name}}}{{{text}}}%\n")
    plain = {
        k: {key: v for key, v in entry.items() if key != "digits"} for k, entry in entries.items()
    }
    table = (json.dumps(plain, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
    lines.append(f"% {encode({'json': digest(table), 'seal': seal.BLANK})}\n")
    return {TEX: seal.close("".join(lines).encode()), JSON: table}


def _present(path: Path) -> bytes:
    return as_committed(path.read_bytes()) if path.is_file() else b""


def is_ours(data: bytes, tex: Path = TEX) -> bool:
    """Tell whether this is either file as we wrote it. The one holds the other's digest."""
    named_in_tex = f'"json":"{digest(data)}"'.encode() in _present(tex)
    return seal.is_sealed(data) or named_in_tex or keeping.was_written(data)


def were_written() -> bool:
    return b"\\learndynresult" in _present(TEX)


def are_current(project: Project) -> bool:
    return all(_present(path) == data for path, data in expected(project).items())


def write(project: Project) -> None:
    """Write both files. If another figure was published meanwhile, they are written again."""
    written = None
    while (files := expected(project)) != written:
        keeping.note_as_written(files[JSON])
        keeping.replace(files, is_ours)
        written = files
