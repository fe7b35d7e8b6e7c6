"""Finding the header of a text table: the names of its columns, and where its values begin."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from learndyn.exceptions import InputError
from learndyn.models.datafile.spec import DataFile, Wanted, indices_of, position_of

MAX_HEADER_LINES = 1000
"""The header must be within this many lines of the start."""
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")
"""Matches the start of a comment, but not a spreadsheet's error value such as #DIV/0!."""
NUMERIC = re.compile(r'[\s"]*[-+\N{MINUS SIGN}]?\.?\d[-+\d.,eEdD]*(?![^\s",;|])')


class Header(NamedTuple):
    """One way to split a table into columns."""

    separator: str
    row: int
    """The number of lines above the first row of values."""
    cells: list[str]
    """The name of each column; empty strings if the columns are given by position."""


def blanks_as_spaces(line: str) -> str:
    """Normalise a line of whitespace-separated cells, and drop a trailing comment as NumPy does."""
    return re.sub(r'\s#(?!N/A)[^"]*$', "", line).replace("\t", " ").strip()


def _cells(lines: Sequence[str], separator: str) -> tuple[list[str], int]:
    """Return the cells of the first row, and the number of lines that it spans."""
    source = map(blanks_as_spaces, lines) if separator == " " else lines
    reader = csv.reader(
        (f"{line}\n" for line in source), delimiter=separator, skipinitialspace=True
    )
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return [], 1


def _header_candidates(lines: Sequence[str], i: int, separator: str) -> Iterator[Header]:
    """Yield the possible headers from line ``i``, with and without any leading comment mark."""
    line = re.sub(r"^\s*#+ *", "", lines[i])
    for text in dict.fromkeys([line, *[lines[i]] * (separator != " ")]):
        cells, span = _cells([text, *lines[i + 1 : i + 5]], separator)
        yield Header(separator, i + span, cells)
    if line != lines[i]:  # numpy.savetxt writes its header as given, whatever the delimiter
        yield Header(separator, i + 1, re.split(r"[,;\s]+", line.strip()))


def _by_name(
    lines: Sequence[str], rows: range, names: Sequence[str], separators: Sequence[str]
) -> Iterator[Header]:
    """Yield a `Header` for each row above the numbers that contains all the column names.

    There can be several, because a title may mention the names too.
    """
    for separator in separators:
        seen_names = False
        for i in rows:
            candidates = list(_header_candidates(lines, i, separator))
            matching = [h for h in candidates if all(indices_of(name, h.cells) for name in names)]
            numeric = any(map(NUMERIC.match, candidates[0].cells)) and not COMMENT.match(lines[i])
            if seen_names and numeric:
                break
            yield from matching[:1]
            seen_names = seen_names or bool(matching)


def _first_values(
    lines: Sequence[str], rows: range, wanted: Wanted, separators: Sequence[str]
) -> int | None:
    """Return the index of the first line with a number at its start or in the wanted columns."""
    numbers = [column for column in wanted.required if column not in wanted.words]
    positions = [position_of(column) or 0 for column in numbers] or [int("$1" in wanted.words)]
    for i in (i for i in rows if not COMMENT.match(lines[i])):
        if NUMERIC.match(lines[i]):
            return i
        for cells, _ in (_cells(lines[i : i + 1], separator) for separator in separators):
            if len(cells) > max(positions) and all(NUMERIC.match(cells[k]) for k in positions):
                return i
    return None


def _by_position(
    spec: DataFile, lines: Sequence[str], wanted: Wanted, separators: Sequence[str]
) -> Iterator[Header]:
    start = spec.header_row or 0
    rows = range(start, min(start + MAX_HEADER_LINES, len(lines)))
    i = _first_values(lines, rows, wanted, separators)
    if i is None:
        hint = _encoding_hint(spec, lines)
        raise InputError(f"{spec.file} has no numbers in these columns{hint}")
    for separator in separators:
        cells, _ = _cells(lines[i : i + 5], separator)
        labels = cells[1:] if cells[:1] == [""] else cells
        if spec.header_row is None and labels == list(map(str, range(len(labels)))):
            raise _ambiguous_header(spec, i + 1)  # pandas names the columns of an array 0, 1, ...
        yield Header(separator, i, [""] * len(cells))


def _ambiguous_header(spec: DataFile, row: int) -> InputError:
    return InputError(
        f"{spec.file}, row {row}, may hold names or values. If they are names, set header_row: "
        f"{row}. If they are values, set header_row: 0 and give the columns by position, as $1"
    )


def _encoding_hint(spec: DataFile, lines: Sequence[str]) -> str:
    if not any("\ufffd" in line or "\0" in line for line in lines[:MAX_HEADER_LINES]):
        return ""
    return (
        f". It is not {spec.encoding} text: set encoding, such as utf-16 for Excel's Unicode text "
        "or cp1252 for its CSV. A workbook must be saved as CSV first"
    )


def find_headers(
    spec: DataFile, lines: Sequence[str], wanted: Wanted, separators: Sequence[str]
) -> list[Header]:
    """Return each `Header` under which the wanted columns exist, or raise InputError."""
    if not wanted.names:
        return list(_by_position(spec, lines, wanted, separators))
    if spec.header_row == 0:
        raise InputError("is 0, so the columns must be given by position, as $1", "header_row")
    start = (spec.header_row or 1) - 1
    filled = (i for i in range(start, len(lines)) if re.search(r"[^\s,;]", lines[i]))
    if (first := next(filled, None)) is None:
        raise InputError(f"{spec.file} has nothing from row {start + 1} on")
    rows = range(first, min(first + (1 if spec.header_row else MAX_HEADER_LINES), len(lines)))
    if headers := list(_by_name(lines, rows, wanted.names, separators)):
        if spec.header_row is None and all(map(NUMERIC.match, headers[0].cells)):
            raise _ambiguous_header(spec, headers[0].row)
        return headers
    # For the message, take the row and separator that give most of the names, then most cells.
    nearest = max(
        (h for i in rows[:50] for mark in separators for h in _header_candidates(lines, i, mark)),
        key=lambda header: (
            sum(bool(indices_of(name, header.cells)) for name in wanted.names),
            sum(bool(cell) and not NUMERIC.match(cell) for cell in header.cells),
        ),
    )
    try:
        wanted.locate(nearest.cells, f"{spec.file}, row {nearest.row}")
    except InputError as error:
        raise InputError(error.cause + _encoding_hint(spec, lines)) from None
    return [nearest]
