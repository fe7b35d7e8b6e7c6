"""Taking the record out of a file, and checking the file against it."""

import functools
import io
import json
import logging
import re
import xml.etree.ElementTree as ET
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pypdf
from PIL import ExifTags, Image
from pydantic import TypeAdapter

from learndyn.figures.layout import Layout
from learndyn.files import read_or_empty, with_unix_line_ends
from learndyn.pipeline.cache import checksums, records, storage
from learndyn.pipeline.cache.records import FIELD, FORMAT, FigureRecord, Record, RunRecord
from learndyn.runs.searches import found_in_record
from learndyn.sources import digest


class Unreadable(Exception):
    """A file holds no record that this version can read; the message is the reason."""


class RecordedFile(NamedTuple):
    """A file's provenance record, and a message if the file no longer matches that record."""

    record: Record
    damage: str | None


def in_comments(data: bytes) -> str | None:
    """Return a record that is spread over the comment lines of PostScript or of a PDF's page."""
    pieces = re.findall(rb"(?m)^%learndyn:(.*)$", with_unix_line_ends(data))
    return b"".join(pieces).decode() or None


def _from_pdf(data: bytes) -> Any:
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    if b"%%EOF" not in data[-1024:]:
        raise EOFError
    reader = pypdf.PdfReader(io.BytesIO(data))
    if record := dict(reader.metadata or {}).get(f"/{FIELD}"):
        return record
    contents = reader.pages[0].get_contents()
    return None if contents is None else in_comments(contents.get_data())


def _from_png(data: bytes) -> Any:
    with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
        image.verify()
        return image.info.get(FIELD)


def _from_svg(data: bytes) -> Any:
    text = ET.fromstring(data).findtext(".//{*}metadata//{*}source") or ""
    return text if text.startswith("{") else None


def _from_eps(data: bytes) -> Any:
    if not data.startswith(b"%!PS"):
        raise EOFError
    return in_comments(data)


def _from_tiff(data: bytes) -> Any:
    with Image.open(io.BytesIO(data), formats=["TIFF"]) as image:
        text = str(image.getexif().get(ExifTags.Base.ImageDescription))
    return text if '"seal":' in text else None


FIGURE_READERS: dict[str, Callable[[bytes], Any]] = {
    ".pdf": _from_pdf,
    ".png": _from_png,
    ".svg": _from_svg,
    ".eps": _from_eps,
    ".tiff": _from_tiff,
}


def read(path: Path) -> RecordedFile:
    """Return a figure's or a result's record and any damage to the file, or raise `Unreadable`."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise Unreadable("there is no such file")
    if suffix == ".csv":
        return _table(path)
    if suffix not in (*FIGURE_READERS, ".nc"):
        raise Unreadable("only PDF, PNG, SVG, EPS, TIFF and NetCDF files hold a record")
    try:
        if suffix == ".nc":
            dataset = storage.from_bytes(path.read_bytes())
            text = dataset.attrs.get(FIELD)
        else:
            data = path.read_bytes()
            text = FIGURE_READERS[suffix](data)
    except PermissionError:
        raise Unreadable("permission to read it was denied") from None
    except Exception:  # each library has errors of its own for a broken file
        raise Unreadable(f"it is cut off, damaged, or not a {suffix} file of learndyn") from None
    if text is None:
        raise Unreadable("it holds no learndyn record")
    record = _parse_record(str(text), RunRecord if suffix == ".nc" else FigureRecord)
    if record["type"] == "run":
        return RecordedFile(record, storage.damage(dataset, record))
    intact = checksums.matches(data, record["seal"])
    return RecordedFile(record, None if intact else "its bytes differ from those that were drawn")


def included(text: str) -> RecordedFile:
    """Return the record of a figure included in a manuscript, whose bytes cannot be checked."""
    record = _parse_record(text, FigureRecord)
    parts: list[Record] = [record, *records.runs_in(record)]
    intact = all(records.key_of(records.recipe_of(part)) == part["key"] for part in parts)
    return RecordedFile(record, None if intact else "its record no longer matches its key")


def holds_record(path: Path) -> bool:
    """Tell whether a picture has a record, even a damaged one. For a CSV, check its pictures."""
    suffixes = FIGURE_READERS if path.suffix == ".csv" else [path.suffix]
    return any(b'"seal":"' in read_or_empty(path.with_suffix(suffix)) for suffix in suffixes)


_adapter = functools.cache(TypeAdapter)


def _has_its_runs(record: Any) -> bool:
    """Tell whether a record includes the record of each result and optimal schedule it used."""
    runs = record.get("runs", {})
    for search in runs.values() if record["type"] == "run" else ():
        found = [x for schedule in found_in_record(search).values() for x in schedule]
        reached = search["numbers"]["E_g"]["value"]
        if not (found and all(type(x) is float for x in [*found, reached])):
            return False
    return set(runs) == set(record.get("kinds", ()))


def _parse_record(text: str, record_type: type) -> Record:
    try:
        record = json.loads(text)
        if record["format"] > FORMAT:
            raise Unreadable(
                f"its record has format {record['format']}, and this learndyn reads up to "
                f"{FORMAT}: upgrade learndyn"
            )
        _adapter(record_type).validate_json(text, strict=True)
        records.encode(record)
        panels = Layout.parse(record["layout"]).panels if record["type"] == "figure" else ()
        used = {use.run for panel in panels for curve in panel.curves for use in curve.uses}
        is_complete = record["type"] == "run" or used == set(record["runs"])
        is_complete &= all(map(_has_its_runs, [record, *records.runs_in(record)]))
    except (ValueError, TypeError, KeyError, RecursionError):
        is_complete = False
    if not is_complete:
        raise Unreadable("its record is damaged")
    return record


def _table(path: Path) -> RecordedFile:
    """Return the record of a picture beside a CSV file, checking the CSV against its digest."""
    for suffix in FIGURE_READERS:
        try:
            record = read(path.with_suffix(suffix)).record
        except Unreadable:
            continue
        same = digest(read_or_empty(path)) == record.get("table")
        damage = f"it is not the table of the {suffix} beside it"
        return RecordedFile(record, None if same else damage)
    raise Unreadable("a table holds no record, and no picture with one lies beside it")
