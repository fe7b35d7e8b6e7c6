"""Reading the rows of a data set, and the class of each row, from a table or from arrays."""

import io
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.files import with_unix_line_ends
from learndyn.models.datafile.spec import MISSING, DataFile, Wanted, class_name

MAX_MB = {"arrays": 1000, "text": 50}
"""The largest file, uncompressed. A text table is parsed far more slowly than arrays are read."""


class Rows(NamedTuple):
    inputs: Any
    """(p, N), as floats."""
    classes: tuple[str, ...]
    """The distinct classes, in order: by value if all are numbers, else alphabetically."""
    membership: Any
    """(p,): each row's index in `classes`; 0 if there are none."""
    checksum: str


def _check_size(file: str, size: float, kind: str) -> None:
    if size / 1e6 > MAX_MB[kind]:
        advice = f". Save it as .npz, which may have {MAX_MB['arrays']} MB" * (kind == "text")
        cause = f"{file} holds {size / 1e6:.0f} MB, and the limit is {MAX_MB[kind]} MB{advice}"
        raise InputError(cause)


def _arrays(file: str, data: bytes, wanted: Wanted) -> tuple[dict[str, Any], Any]:
    """Return the wanted arrays by name, and the numbers of their rows."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            table = loaded.reshape(len(loaded), -1)
            found = {k: table[:, i] for k, i in wanted.locate([""] * table.shape[1], file).items()}
        else:
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            _check_size(file, sum(member.file_size for member in members), "arrays")
            found = {
                k: loaded[loaded.files[i]] for k, i in wanted.locate(loaded.files, file).items()
            }
    except InputError:
        raise
    except Exception as error:  # the library has many ways to fail on a broken file
        reason = str(error).partition(". ")[0] or type(error).__name__
        raise InputError(f"{file} cannot be read as arrays of numbers: {reason}") from None
    if len(lengths := {array.shape[:1] for array in found.values()}) != 1 or () in lengths:
        shapes = ", ".join(f"{name!r} has the shape {a.shape}" for name, a in found.items())
        raise InputError(
            f"{file}: each array needs one entry for each row, but {shapes}", "columns"
        )
    return found, np.arange(*lengths.pop()) + 1


def _text(spec: DataFile, data: bytes, wanted: Wanted) -> tuple[dict[str, Any], Any]:
    from learndyn.models.datafile.text import read_text

    table = read_text(spec, data, wanted, lambda limit, amount: None)
    return {name: column.to_numpy() for name, column in table.items()}, table.index


def _is_input(name: str, values: Any) -> bool:
    """Tell whether a column is neither a running number of the rows, nor unnamed and empty."""
    if values.ndim > 1 or len(values) < 5:
        return True
    counts_rows = values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(len(values)))
    return not (counts_rows or (name.startswith("$") and np.isnan(values).all()))


def _inputs(file: str, columns: dict[str, Any], rows: Any, named: bool) -> Any:
    for name, values in columns.items():
        if values.dtype.kind not in "biuf":
            raise InputError(f"{file}: {name!r} holds {values.dtype}, and not numbers", "columns")
    columns = {name: v for name, v in columns.items() if named or _is_input(name, v)}
    if len(rows) < 2 or sum(values.size for values in columns.values()) < 2 * len(rows):
        raise InputError(f"{file} needs two or more rows, each of two or more inputs")
    for name, values in columns.items():
        if (bad := ~np.isfinite(values).reshape(len(rows), -1).all(axis=1)).any():
            cause = "a value is missing or not finite. Fill it in, or remove the row"
            raise InputError(f"{file}, row {rows[bad.argmax()]}, column {name!r}: {cause}")
    return np.hstack([v.reshape(len(rows), -1) for v in columns.values()], dtype=float)


def _classes(file: str, values: Any, rows: Any) -> tuple[tuple[str, ...], Any]:
    if values.size != len(rows):
        cause = f"should be one class for each row, but has the shape {values.shape}"
        raise InputError(f"{file}: {cause}", "cluster")
    written, index = np.unique(values.ravel().astype(str), return_inverse=True)
    names = list(map(class_name, written.tolist()))
    for number in (number for number, name in enumerate(names) if name.lower() in MISSING):
        raise InputError(f"{file}, row {rows[np.argmax(index == number)]}: no class", "cluster")
    try:
        classes = sorted(set(names), key=float)
    except ValueError:
        classes = sorted(set(names))
    position = {name: number for number, name in enumerate(classes)}
    return tuple(classes), np.array([position[name] for name in names])[index]


def read(spec: DataFile, columns: tuple[str, ...] | None, cluster: str | None) -> Rows:
    """Return a file's `Rows`. Without ``columns``, all columns but ``cluster`` are inputs."""
    path, words = Path(spec.file), (cluster,) if cluster else ()
    kind = "arrays" if path.suffix.lower() in (".npz", ".npy") else "text"
    wanted = Wanted((*words, *(columns or ())), words=words, others=not columns)
    try:
        if not path.is_file():
            raise InputError(f"the file {path} is missing")
        _check_size(spec.file, path.stat().st_size, kind)
        data = sources.read(path)
        spec.check_format(is_text=kind == "text")
        found, rows = (
            _text(spec, data, wanted) if kind == "text" else _arrays(spec.file, data, wanted)
        )
        classes, membership = tuple[str, ...](), np.zeros(len(rows), np.int64)
        if cluster:
            classes, membership = _classes(spec.file, found.pop(cluster), rows)
        inputs = _inputs(spec.file, found, rows, bool(columns))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "file") from None
    except InputError as error:
        raise (error if error.key else error.at("file")) from None
    if not np.ptp(inputs, axis=0).any():
        raise InputError(f"all rows of {path} are equal", "file")
    return Rows(inputs, classes, membership, sources.digest(with_unix_line_ends(data)))
