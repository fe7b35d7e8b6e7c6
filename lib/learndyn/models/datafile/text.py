"""Columns from a text table.

pandas parses the table with each common separator for which the header contains the wanted names.
If two give different numbers, the file is ambiguous, and the exception names the keys to set, such
as `separator`.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from learndyn.exceptions import InputError
from learndyn.models.datafile.header import (
    COMMENT,
    MAX_HEADER_LINES,
    Header,
    blanks_as_spaces,
    find_headers,
)
from learndyn.models.datafile.spec import MISSING, CheckLimit, DataFile, Wanted

COMMON_SEPARATORS = "\t;,| "
MAX_LINE_LENGTH = 1_000_000
SPARE_COLUMNS = 8
"""A row may end with this many more empty cells than its header."""


class ParsedTable(NamedTuple):
    """The numbers from one way of parsing a table, and the `DataFile` keys that select that way."""

    keys: dict[str, str]
    table: pd.DataFrame


def read_text(spec: DataFile, data: bytes, wanted: Wanted, check: CheckLimit) -> pd.DataFrame:
    """Return the wanted columns, indexed by the number of the row in the file."""
    with io.TextIOWrapper(io.BytesIO(data), spec.encoding, errors="replace") as stream:
        try:
            text = stream.read().removeprefix("\ufeff")
        except UnicodeError as error:
            raise InputError(f"{spec.file} is not {spec.encoding}: {error}", "encoding") from None
    check("data_rows", text.count("\n") - text.count("\n\n") - MAX_HEADER_LINES)
    lines = text.split("\n")
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        raise InputError(f"{spec.file} has a line of more than {MAX_LINE_LENGTH} characters")
    separators = spec.separator or [s for s in COMMON_SEPARATORS if s == " " or s in text]
    parsings, errors, words = list[ParsedTable](), list[InputError](), pd.DataFrame()
    headers = find_headers(spec, lines, wanted, separators)
    for header in sorted(headers, key=lambda h: -len(h.cells) * (h.separator != " ")):
        try:
            cells = _read_cells(spec.file, lines, header, wanted)
            if len(cells.columns) == len(wanted.words):
                raise InputError(f"{spec.file} has no column of numbers")
            words = words if parsings else cells[list(wanted.words)]
            parsings += _parsings(spec, header, cells.drop(columns=list(wanted.words)))
        except InputError as error:
            errors.append(error)
    if not parsings:
        raise errors[0]
    for other in parsings[1:]:
        if not np.array_equal(other.table, parsings[0].table, equal_nan=True):
            raise _ambiguous(spec.file, parsings[0], other)
    return parsings[0].table.join(words)


def _read_cells(file: str, lines: Sequence[str], header: Header, wanted: Wanted) -> pd.DataFrame:
    """Return the wanted cells as text. Raise InputError if the rows do not fit the header."""
    width = len(header.cells)
    indices = wanted.locate(header.cells, f"{file}, row {header.row + (not wanted.names)}")
    # A comment with an odd number of quotes may be the end of a quoted cell, so it stays.
    body = ("" if COMMENT.match(s) and s.count('"') % 2 == 0 else s for s in lines[header.row :])
    if header.separator == " ":
        body = (blanks_as_spaces(line) for line in body)
    parts, lengths = [], []
    try:
        with pd.read_csv(
            io.BytesIO("\n".join(["header", *body]).encode(errors="replace")),
            sep=header.separator,
            names=range(width + SPARE_COLUMNS),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            engine="python",  # the C engine accepts misplaced quotes, and hides short rows
            chunksize=1 + 500_000 // (width + SPARE_COLUMNS),
        ) as chunks:
            for chunk in chunks:
                chunk.index += header.row
                cells = chunk.to_numpy()
                present = pd.notna(cells)
                filled = present & (cells != "")
                has_values = filled.any(axis=1) & (chunk.index > header.row)
                parts.append(chunk.loc[has_values, list(indices.values())])
                counts = np.where(filled[:, width:].any(axis=1), present.sum(axis=1), 0)
                counts = np.maximum(counts, present[:, :width].sum(axis=1))
                lengths.append(pd.Series(counts, chunk.index)[has_values])
    except (pd.errors.ParserError, csv.Error) as error:
        cause = f"counting from row {header.row + 1}: {error}. Is a quote or a separator misplaced?"
        raise InputError(f"{file} is not a table, {cause}") from None
    _check_lengths(file, header, pd.concat(lengths))
    table = pd.concat(parts).set_axis(list(indices), axis=1).fillna("").map(str.strip)
    repeated_header = (table == [header.cells[i].strip() for i in indices.values()]).all(axis=1)
    table = table[~repeated_header] if any(header.cells) else table
    if table.empty:
        raise InputError(f"{file} has no numbers under its header")
    return table


def _check_lengths(file: str, header: Header, lengths: pd.Series) -> None:
    """Raise InputError if a row has too many or too few cells, which could shift its columns."""
    width = len(header.cells)
    named = max((i + 1 for i, name in enumerate(header.cells) if name.strip()), default=width)
    wrong = lengths > width
    if header.separator == " " or lengths.max() < named:
        wrong |= lengths < named
    if wrong.any():
        row, reference = wrong.idxmax(), "the header" if any(header.cells) else "the first row"
        hint = {
            ",": ". A number with a comma in it needs quotes, or another separator",
            " ": ". Between blanks, write nan for a missing value, and put words in quotes",
        }.get(header.separator, "")
        cause = f"has {lengths[row]} cells, but {reference} has {width}{hint}"
        raise InputError(f"{file}, row {row}, {cause}")


def _as_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Return a column in the notation that pandas reads, with "nan" for each missing value."""
    group = f"[{'.,'.replace(decimal, '')} \xa0\u202f']"
    text = cells.str.replace("\N{MINUS SIGN}", "-").str.lower()
    grouped = text.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?:\{decimal}\d*)?")
    text[grouped] = text[grouped].str.replace(group, "", regex=True)
    if decimal == ",":
        text = text.str.translate(str.maketrans(".,", ",."))
    return text.str.replace("d", "e").mask(text.isin(MISSING), "nan")  # Fortran writes 0.2D+01


def _parsings(spec: DataFile, header: Header, cells: pd.DataFrame) -> Iterator[ParsedTable]:
    """Yield the numbers for each decimal mark with which all the cells can be parsed.

    A comma is tried only if some cell has one, or if semicolons suggest a locale that uses it.
    """
    commas = header.separator == ";" or any(cells[c].str.contains(",").any() for c in cells)
    separator = {"\t": "tab", " ": "space"}.get(header.separator, repr(header.separator))
    faults, marks = [], spec.decimal or ".,"[: 1 + commas]
    for decimal in marks:
        text = cells.apply(_as_numbers, decimal=decimal)
        invalid = text.apply(pd.to_numeric, errors="coerce").isna() & (text != "nan")
        invalid |= text.map(lambda cell: "\0" in cell or " " in cell)
        if invalid.any(axis=None):
            faults.append(invalid.stack()[lambda flags: flags].index)
        else:
            keys = {"separator": separator, "decimal": repr(decimal), "header_row": str(header.row)}
            yield ParsedTable(keys, text.astype(float))  # to_numeric may round the last digit
    if len(faults) == len(marks):
        row, column = min(faults, key=len)[0]
        cause = f"{cells.loc[row, column][:40]!r} is not a number"
        cause += f" with decimal: '{spec.decimal}'" * bool(spec.decimal)
        raise InputError(f"{spec.file}, row {row}, column {column!r}: {cause}")


def _ambiguous(file: str, one: ParsedTable, other: ParsedTable) -> InputError:
    """Return an InputError that shows where two parsings first differ, and the keys to set."""
    left, right = one.table.align(other.table)
    differs = (left != right) & (left.notna() | right.notna())
    row, column = differs.stack().idxmax()
    keys = [key for key in one.keys if one.keys[key] != other.keys[key]]
    choices = (
        f"{values.loc[row, column]:.15g} with "
        + " and ".join(f"{key}: {parsed.keys[key]}" for key in keys)
        for values, parsed in ((left, one), (right, other))
    )
    cause = f"is ambiguous: it is {', or '.join(choices)}. Set the one that is right"
    return InputError(f"{file}, row {row}, column {column!r}, {cause}")
