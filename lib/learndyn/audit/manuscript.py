"""Finding learndyn's figures and quoted numbers inside a manuscript.

pdfTeX and LuaTeX copy an included PDF's metadata, and so its record, into the form XObject that
draws it. A very long record is in the form's content instead. The macros of ``numbers.tex`` mark
each number that they print in the content of the pages.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pypdf

from learndyn.audit.reading import in_comments
from learndyn.pipeline.cache.records import FIELD

QUOTED = re.compile(rb"/learndyn <</Name \(([^()]*)\) /Quoted \(([^()]*)\)>> DP")
DROPS_RECORDS = {
    "dvipdfm": "XeLaTeX or dvipdfmx made it, which drops the records: use pdfLaTeX or LuaLaTeX",
    "Ghostscript": "Ghostscript wrote it, which drops the records: audit the PDF that pdfLaTeX or "
    "LuaLaTeX wrote",
}
"""Why records are missing, by a word in the name of the program that wrote the PDF."""


class IncludedPicture(NamedTuple):
    """A picture in a manuscript. ``name`` is the file that TeX read, if the PDF records that."""

    page: int
    name: str
    record: str | None


@dataclass
class Manuscript:
    """What a PDF includes and quotes. ``why_lost`` says why records were dropped, if any were."""

    pictures: list[IncludedPicture] = field(default_factory=list)
    quoted: set[tuple[str, str]] = field(default_factory=set)
    why_lost: str | None = None
    _has_metadata: set[bool] = field(default_factory=set)

    def add_pages(self, reader: pypdf.PdfReader) -> None:
        for number, page in enumerate(reader.pages, 1):
            contents = page.get_contents()
            self._collect_numbers(b"" if contents is None else contents.get_data())
            self.pictures += self._pictures(page, number, set())
        self.why_lost = self._why_lost(str(dict(reader.metadata or {}).get("/Producer", "")))

    def _collect_numbers(self, content: bytes) -> None:
        self.quoted |= {(a.decode(), b.decode()) for a, b in QUOTED.findall(content)}

    def _pictures(self, owner: Any, page: int, seen: set[int]) -> Iterator[IncludedPicture]:
        resources = owner.get("/Resources")
        objects = resources.get_object().get("/XObject") if resources else None
        for reference in objects.get_object().values() if objects else ():
            xobject = reference.get_object()
            if id(xobject) in seen:
                continue
            seen.add(id(xobject))
            if xobject.get("/Subtype") == "/Image":
                size = f"{xobject['/Width']} x {xobject['/Height']}"
                yield IncludedPicture(page, f"an image of {size} pixels", None)
                continue
            name = str(_added_by_tex(xobject, "FileName") or "").removeprefix("./")
            info = _added_by_tex(xobject, "InfoDict") or {}
            self._has_metadata.add(bool(info))
            record = (
                str(info[f"/{FIELD}"]) if f"/{FIELD}" in info else in_comments(xobject.get_data())
            )
            if record:
                yield IncludedPicture(page, name, record)
            else:  # such as a composite of several figures, or a page of another paper
                self._collect_numbers(xobject.get_data())
                inner = list(self._pictures(xobject, page, seen))
                with_record = [picture for picture in inner if picture.record]
                yield from inner if with_record or not name else [IncludedPicture(page, name, None)]

    def _why_lost(self, producer: str) -> str | None:
        for word, cause in DROPS_RECORDS.items():
            if word in producer:
                return cause
        is_paper = "TeX" in producer or self.quoted
        if is_paper and self._has_metadata == {False}:
            return (
                r"none of its drawings has kept its metadata, as after \pdfsuppressptexinfo, "
                r"\pdfvariable suppressoptionalinfo or a tool that rewrites PDFs"
            )
        return None


def _added_by_tex(form: Any, name: str) -> Any:
    """Return the entry /PTEX.name (in PDF 2.0, /PTEX_name) of a form XObject, or None."""
    return next((form[key] for key in (f"/PTEX.{name}", f"/PTEX_{name}") if key in form), None)


def search(path: Path) -> Manuscript:
    """Return the pictures and quoted numbers in a PDF; none if it cannot be read."""
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    manuscript = Manuscript()
    try:
        manuscript.add_pages(pypdf.PdfReader(path))
    except Exception:  # pypdf has many ways to fail on a broken file
        return Manuscript()
    return manuscript
