"""Which data file to read, how to read it, and which of its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator

from learndyn.exceptions import InputError
from learndyn.models.base import Frozen, Whole, unknown
from learndyn.models.functions.function import PosixPath

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}
PLACE = re.compile(r"\$([1-9]\d{0,8})\b", re.ASCII)
"""Matches a column given by its position, counted from 1, such as ``$2``."""

MISSING = ("", "na", "n/a", "#n/a", "<na>", "null", "none", "nan", "-nan")
"""The ways in which a table marks a missing value, in lower case."""

CheckLimit = Callable[[str, float], None]
"""Takes the name of a limit and an amount, and raises `InputError` if the amount exceeds it."""


def _separator(text: str) -> str:
    character = (SEPARATORS | {r"\t": "\t"}).get(text.strip().lower(), text)
    if len(character) != 1 or character in '"\r\n':
        raise InputError(f"should be one character, or one of: {', '.join(SEPARATORS)}")
    return character


def _encoding(name: str) -> str:
    try:
        b"text".decode(name, errors="replace")
    except (LookupError, ValueError):
        raise InputError(unknown("encoding", name, ["utf-8", "utf-16", "cp1252"])) from None
    return name


class DataFile(Frozen):
    """A data file and how to read it. Subclasses add the keys that name its columns."""

    file: PosixPath
    """The path from the project's root to a text table, or a `.npy`, `.npz` or `.nc` file."""
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    """The encoding of a text table, as Python names it, such as `utf-16` or `cp1252`."""
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    """The column separator, if it is ambiguous: one character in quotes, `tab` or `space`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, if it is ambiguous. The other mark may group thousands."""
    header_row: Whole | None = None
    """The row of the column names, if it is ambiguous, counted from 1. With 0 there is none."""

    def check_format(self, is_text: bool) -> None:
        """Raise InputError if a key for text tables is set for a binary file."""
        for key, field in DataFile.model_fields.items():
            if not is_text and key != "file" and getattr(self, key) != field.default:
                raise InputError("applies only to a text table", key)


def class_name(text: str) -> str:
    """Return the name of a class in one spelling, so that 1, 1.0 and 1e0 are the same class."""
    try:
        return f"{float(text) + 0.0:.15g}"
    except ValueError:
        return text.strip()


def position_of(column: str) -> int | None:
    """Return the index that a column such as ``$2`` stands for, or None if it is a name."""
    match = PLACE.fullmatch(column)
    return int(match[1]) - 1 if match else None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def indices_of(column: str, header: Sequence[str]) -> list[int]:
    """Return the indices of a column in a header. Case and spacing count only to break a tie."""
    if (position := position_of(column)) is not None:
        return [position] if position < len(header) else []
    exact = [i for i, name in enumerate(header) if name.strip() == column]
    return exact or [i for i, name in enumerate(header) if _folded(name) == _folded(column)]


class Wanted(NamedTuple):
    """The columns to read, each given by name or by position."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    """Names that are read only if the header has them, in exactly this spelling."""
    words: tuple[str, ...] = ()
    """Those of the required columns that are read as text."""
    others: bool = False
    """Whether to read all other columns too, each under its name if that is unique, else as $1."""

    @property
    def names(self) -> list[str]:
        return [column for column in self.required if position_of(column) is None]

    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Return each column's index, or raise InputError with ``where`` as its prefix."""
        names, located = [name.strip() for name in header], {}
        for column in (*self.required, *(name for name in self.optional if name in names)):
            indices = indices_of(column, names)
            if len(indices) > 1:
                positions = " or ".join(f"${i + 1}" for i in indices)
                cause = f"{len(indices)} columns are named {column!r}"
                raise InputError(f"{where}: {cause}. Give the position: {positions}")
            if not indices:
                raise InputError(f"{where}: {_missing_column_message(column, names)}")
            located[column] = indices[0]
        taken, counts = set(located.values()), Counter([*names, ""])
        for i, name in enumerate(names if self.others else ()):
            if i not in taken:
                located[name if counts[name] == 1 else f"${i + 1}"] = i
        return located


def _missing_column_message(column: str, header: Sequence[str]) -> str:
    if position_of(column) is not None:
        return f"there is no column {column}, as the last is ${len(header)}"
    names = [name[:40] for name in header if name and name.isprintable()]
    cause = f"{unknown('column', column, names)}. You may also give a position, such as $1"
    return cause + ", or as {formula: ...}" * bool(re.search(r"[*/^]", column))
