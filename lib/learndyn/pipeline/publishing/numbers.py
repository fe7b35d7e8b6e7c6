"""Writing figures/numbers.tex and numbers.json from the records of the figures in figures/."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from learndyn import paths
from learndyn.exceptions import InputError
from learndyn.figures.export.latex import as_latex, bare, rounded
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.yamlfile import YamlFile
from learndyn.files import read_or_empty
from learndyn.pipeline.cache import checksums
from learndyn.pipeline.cache.records import FIELD, encode
from learndyn.pipeline.publishing import user_files
from learndyn.sources import digest

TEX, JSON = FILES = tuple(paths.PUBLISHED / f"numbers.{suffix}" for suffix in ("tex", "json"))

MACROS = Path(__file__).with_name("numbers_macros.tex")
END = "\\endgroup\\AtBeginDocument{\\csname learndyn@begin\\endcsname}%\n"


def figures(project: Project) -> list[str]:
    """Return the names of the figures with the key ``numbers``, even if some files are invalid."""
    names = []
    for path in paths.figure_files():
        text = read_or_empty(path)
        if b"numbers" in text:
            try:
                data = YamlFile(path, project.config.limits).data
                has_numbers = isinstance(data, dict) and data.get("numbers") is not None
            except InputError:  # planning the figure will report it
                has_numbers = bool(re.search(rb"(?m)^numbers *:", text))
            names += [path.stem] * has_numbers
    return list(dict.fromkeys(names))


def published_record(name: str) -> Mapping[str, Any]:
    """Return the record of a figure's PNG in figures/, or {} if it cannot be read."""
    from PIL import Image

    try:
        with Image.open(paths.published_path(name, "png"), formats=["PNG"]) as image:
            return json.loads(image.info[FIELD])
    except (OSError, KeyError, ValueError):
        return {}


def entries_of(figure: str) -> dict[str, Any]:
    """Return the numbers and texts of a figure that is in figures/, by their full names."""
    entries = published_record(figure).get("numbers", {})
    return {f"{figure}.{name}": entry for name, entry in entries.items()}


def _forms(entry: Mapping[str, Any]) -> tuple[str, str, str]:
    """Return an entry's LaTeX, and for a number also its bare value and standard error."""
    if "text" in entry:
        return as_latex(entry["text"]), "", ""
    error = entry.get("error")  # older records have none
    return rounded(**entry), *bare(entry["value"], entry["stderr"], entry["digits"], error)


def as_quoted(entry: Mapping[str, Any]) -> str:
    """Return the text hidden in a paper for the audit: the printed number, or a text's digest."""
    if "text" in entry:
        return digest(entry["text"].encode())
    return " +/- ".join(filter(None, _forms(entry)[1:]))


def _definitions(entries: Mapping[str, Any]) -> Iterator[str]:
    """Yield a TeX definition of each entry, and an upper-case alias unless that is ambiguous."""
    capitals = Counter(name.upper() for name in entries)
    for name, entry in sorted(entries.items()):
        arguments = name, *_forms(entry), as_quoted(entry)
        yield "\\learndyn@define" + "".join(f"{{{argument}}}" for argument in arguments) + "%\n"
        if name.upper() == name:
            continue
        if name.upper() in entries:
            raise InputError(f"a title in capitals confuses {name} and {name.upper()}: rename one")
        if capitals[name.upper()] == 1:
            yield f"\\learndyn@capitals{{{name.upper()}}}{{{name}}}%\n"


def expected(project: Project) -> dict[Path, bytes]:
    """Return the bytes that numbers.tex and numbers.json should have for the present figures/."""
    entries: dict[str, Any] = {}
    for figure in figures(project):
        for name, entry in entries_of(figure).items():
            if entries.setdefault(name, entry) is not entry:
                raise InputError(f"two figures give the number {name}: rename one")
    lines = [MACROS.read_text("utf-8"), *_definitions(entries), END]
    plain = {
        k: {key: v for key, v in entry.items() if key != "digits"} for k, entry in entries.items()
    }
    table = (json.dumps(plain, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
    lines.append(f"% {encode({'json': digest(table), 'seal': checksums.BLANK})}\n")
    return {TEX: checksums.fill_in("".join(lines).encode()), JSON: table}


def is_unedited(data: bytes, tex: Path = TEX) -> bool:
    """Tell whether these bytes are a numbers.tex or numbers.json just as learndyn wrote it."""
    named_in_tex = f'"json":"{digest(data)}"'.encode() in read_or_empty(tex)
    return (
        checksums.has_valid_checksum(data) or named_in_tex or user_files.is_registered_output(data)
    )


def are_published() -> bool:
    return b"\\learndynresult" in read_or_empty(TEX)


def are_current(project: Project) -> bool:
    return all(read_or_empty(path) == data for path, data in expected(project).items())


def write(project: Project) -> None:
    """Write numbers.tex and numbers.json, and repeat if a parallel job changed a figure."""
    written = None
    while (files := expected(project)) != written:
        user_files.register_output(files[JSON])
        user_files.replace(files, is_unedited)
        written = files
