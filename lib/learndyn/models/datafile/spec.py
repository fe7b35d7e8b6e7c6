"""Which data file to read, how to read it, and which of its columns."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator

from learndyn.exceptions import InputError
from learndyn.models.base import Frozen, Whole, unknown
from learndyn.models.functions.function import PosixPath

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}
PLACE = re.compile(r"\$([1-9]\d{0,8})\b", re.ASCII)
"""A column by its place, counted from 1."""

CheckLimit = Callable[[str, float], None]
"""Takes the name of a limit and an amount, and raises `InputError` if the amount is past it."""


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
    """A data file, and how to read it. Each key that takes one adds its columns."""

    file: PosixPath
    """The file, from the project's root: a text table, `.npy`, `.npz` or `.nc`."""
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    """Of a text table, by Python's name for it, such as `utf-16` or `cp1252`."""
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    """Only for an ambiguous table: one character in quotes, `tab`, or `space` for any blanks."""
    decimal: Literal[".", ","] | None = None
    """Only for an ambiguous table: the decimal mark. The other mark may group thousands."""
    header_row: Whole | None = None
    """Only for an ambiguous table: the row of the names, counted from 1; or 0 if there is none."""


def place_of(column: str) -> int | None:
    """Return the index that a column such as ``$2`` stands for, or None if it is a name."""
    match = PLACE.fullmatch(column)
    return int(match[1]) - 1 if match else None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def indices_of(column: str, header: Sequence[str]) -> list[int]:
    """Return the indices of a column in a header. Case and spacing count only to break a tie."""
    if (place := place_of(column)) is not None:
        return [place] if place < len(header) else []
    exact = [i for i, name in enumerate(header) if name.strip() == column]
    return exact or [i for i, name in enumerate(header) if _folded(name) == _folded(column)]


class Wanted(NamedTuple):
    """The columns to read, each a name or a place."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    """Names that are read only if the header has them, in exactly this spelling."""

    @property
    def names(self) -> list[str]:
        return [column for column in self.required if place_of(column) is None]

    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Return the index of each column, or raise an error that starts with ``where``."""
        names, found = [name.strip() for name in header], {}
        for column in (*self.required, *(name for name in self.optional if name in names)):
            indices = indices_of(column, names)
            if len(indices) > 1:
                places = " or ".join(f"${i + 1}" for i in indices)
                cause = f"{len(indices)} columns are named {column!r}. Give its place: {places}"
                raise InputError(f"{where}: {cause}")
            if not indices:
                raise InputError(f"{where}: {_absent(column, names)}")
            found[column] = indices[0]
        return found


def _absent(column: str, header: Sequence[str]) -> str:
    if place_of(column) is not None:
        return f"there is no column {column}, as the last is ${len(header)}"
    names = [name[:40] for name in header if name and name.isprintable()]
    cause = f"{unknown('column', column, names)}. A column may also be given by its place, as $1"
    return cause + ", or as {formula: ...}" * bool(re.search(r"[*/^]", column))
