"""Columns of the user's CSV file, as a curve."""

import csv
import io
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.files import as_committed
from learndyn.models.base import Count, Frozen, Text, unknown
from learndyn.models.function import PosixPath
from learndyn.plots.layout import Table
from learndyn.requests.limits import Limits

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}
LIKELY = {";": "';'", "\t": "tab", ",": "','", "|": "'|'", " ": "space"}
"""How to write each separator that a message may suggest."""
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.A)
TITLE_ROWS = 50
"""How far down a message looks for the header."""


def _separator(text: str) -> str:
    character = (SEPARATORS | {r"\t": "\t"}).get(text.strip().lower(), text)
    if len(character) != 1 or character in '"\r\n':
        raise InputError(f"should be one character, or one of: {', '.join(SEPARATORS)}")
    return character


class DataSpec(Frozen):
    """Columns of a CSV file in UTF-8, drawn as markers. A column's name may be in any case."""

    file: PosixPath
    """The file, from the project's root."""
    x: Text
    """The column of the abscissa."""
    y: Text
    """The column of the values, which are drawn as the first of `show`."""
    stderr: Text | None = None
    """The column of their standard errors."""
    separator: Annotated[str, AfterValidator(_separator)] = ","
    """What stands between cells: one character in quotes, `tab` or `space`."""
    decimal: Literal[".", ","] = "."
    """The decimal mark."""
    header_row: Count = 1
    """The row that names the columns, counted from 1 as a spreadsheet does."""


def _rows(text: str, separator: str, strict: bool = False) -> list[list[str]]:
    """Unless ``strict``, a quote that is never closed swallows the rows after it."""
    lines = io.StringIO(text, newline="")
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def _text(spec: DataSpec, limits: Limits) -> tuple[str, str]:
    path = Path(spec.file)
    if path.is_absolute():
        raise InputError(f"give {path} as a path from the project's root", "file")
    if not path.is_file():
        raise InputError(f"the file {path} is missing", "file")
    limits.check("data_mb", path.stat().st_size / 1e6, "file")
    try:
        data = sources.read(path)
        return data.decode("utf-8-sig"), sources.digest(as_committed(data))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "file") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV in UTF-8", "file") from None


def _no_column(spec: DataSpec, key: str, text: str, header: Sequence[str], row: int) -> InputError:
    """Say which key would make the columns appear, if any would."""
    wanted, start = {_folded(spec.x), _folded(spec.y)}, text[:100_000]
    for separator in dict.fromkeys([spec.separator, *LIKELY]):
        for number, cells in enumerate(_rows(start, separator)[:TITLE_ROWS], start=1):
            if wanted <= set(map(_folded, cells)) and (separator, number) != (spec.separator, row):
                keys = [f"separator: {LIKELY.get(separator)}"] * (separator != spec.separator)
                keys += [f"header_row: {number}"] * (number != row)
                cause = f"{spec.file}, row {row}, has no column {getattr(spec, key)!r}"
                return InputError(f"{cause}, but it seems to need {' and '.join(keys)}")
    names = [name.strip() for name in header if name.strip()]
    return InputError(
        f"{spec.file}, row {row}: {unknown('column', getattr(spec, key), names)}", key
    )


def _column(spec: DataSpec, key: str, text: str, header: Sequence[str], row: int) -> int:
    name = getattr(spec, key)
    places = [i for i, cell in enumerate(header) if cell.strip() == name] or [
        i for i, cell in enumerate(header) if _folded(cell) == _folded(name)
    ]
    if not places:
        raise _no_column(spec, key, text, header, row)
    if len(places) > 1:
        raise InputError(f"{spec.file}, row {row}: {len(places)} columns are named {name!r}", key)
    return places[0]


def _number(spec: DataSpec, key: str, cell: str, row: int) -> float:
    text, other = cell.strip().replace("\N{MINUS SIGN}", "-"), ".,".replace(spec.decimal, "")
    plain = text.replace(",", ".")
    if other not in text and NUMBER.fullmatch(plain) and math.isfinite(float(plain)):
        if key != "stderr" or float(plain) >= 0:
            return float(plain) or 0.0
        cause = f"an error cannot be negative, as {text} is"
    else:
        cause = f"{text[:40]!r} is not a number" if text else "the cell is empty"
        if other in text and NUMBER.fullmatch(plain):
            cause += f"; if '{other}' is the decimal mark, set decimal: '{other}'"
    raise InputError(f"{spec.file}, row {row}, column {getattr(spec, key)!r}: {cause}", key)


def read(spec: DataSpec, limits: Limits) -> Table:
    """Return the numbers in the order of the file. Rows that are empty in these columns go."""
    text, digest = _text(spec, limits)
    keys = ["x", "y", *["stderr"] * (spec.stderr is not None)]
    try:
        numbered = list(enumerate(_rows(text, spec.separator), start=1))[spec.header_row - 1 :]
        rows = [(number, cells) for number, cells in numbered if "".join(cells).strip()]
        if not rows:
            raise InputError(f"{spec.file} has nothing from row {spec.header_row} on", "file")
        (first, header), *body = rows
        places = {key: _column(spec, key, text, header, first) for key in keys}
        _rows(text, spec.separator, strict=True)
    except csv.Error as error:
        cause = f"{spec.file} is not a CSV file ({error}); is a quote misplaced?"
        raise InputError(cause, "file") from None
    limits.check("data_rows", len(body), "file")
    columns: dict[str, list[float]] = {key: [] for key in keys}
    for number, cells in body:
        if "".join(cells[len(header) :]).strip():
            cause = f"has {len(cells)} cells, but the header has {len(header)}"
            hint = ". A decimal comma needs another separator, and decimal: ','"
            raise InputError(f"{spec.file}, row {number}, {cause}{hint}", "file")
        own = {key: cells[i] if i < len(cells) else "" for key, i in places.items()}
        for key, cell in own.items() if "".join(own.values()).strip() else ():
            columns[key].append(_number(spec, key, cell, number))
    if not columns["x"]:
        raise InputError(f"{spec.file} has no numbers under its header", "file")
    how = spec.model_dump(exclude={"file"}, exclude_defaults=True)
    return Table(path=spec.file, digest=digest, keys=how, **columns)
