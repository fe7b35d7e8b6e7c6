"""Finding our figures inside a manuscript.

pdfTeX and LuaTeX copy an included PDF's metadata, and so its record, into ``/PTEX.InfoDict`` of the
form that draws it.
"""

import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pypdf

from learndyn.cache.records import FIELD


class Included(NamedTuple):
    """A picture in a manuscript. Its ``name`` is the file that TeX read, if it has kept that."""

    page: int
    name: str
    record: str | None


def _pictures(owner: Any, page: int, seen: set[int]) -> Iterator[Included]:
    resources = owner.get("/Resources")
    objects = resources.get_object().get("/XObject") if resources else None
    for reference in objects.get_object().values() if objects else ():
        each = reference.get_object()
        if id(each) in seen:
            continue
        seen.add(id(each))
        name = str(each["/PTEX.FileName"]).removeprefix("./") if "/PTEX.FileName" in each else ""
        info = each["/PTEX.InfoDict"] if "/PTEX.InfoDict" in each else {}  # noqa: SIM401
        if f"/{FIELD}" in info:
            yield Included(page, name, str(info[f"/{FIELD}"]))
        elif each.get("/Subtype") == "/Image":
            yield Included(page, f"an image of {each['/Width']} x {each['/Height']} pixels", None)
        else:  # such as a figure that was set from several of ours
            inner = list(_pictures(each, page, seen))
            ours = [picture for picture in inner if picture.record]
            yield from inner if ours or not name else [Included(page, name, None)]


def pictures(path: Path) -> list[Included]:
    """Return what a PDF includes, page by page; nothing if it cannot be read."""
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        pages = pypdf.PdfReader(io.BytesIO(path.read_bytes())).pages
        return [each for n, page in enumerate(pages, 1) for each in _pictures(page, n, set())]
    except Exception:  # pypdf has many ways to fail on a broken file
        return []
