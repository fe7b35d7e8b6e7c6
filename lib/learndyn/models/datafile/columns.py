"""Reading columns from a data file of any format. pandas is imported only when one is read."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.files import with_unix_line_ends
from learndyn.models.datafile.spec import CheckLimit, DataFile, Wanted

if TYPE_CHECKING:
    import pandas as pd

ARRAY_FORMATS = (".npy", ".npz", ".nc")


class Contents(NamedTuple):
    """The wanted columns of a file, and the checksum of the whole file."""

    table: "pd.DataFrame"
    """Floats, with NaN where a value is missing. The index is the row's number in the file."""
    digest: str


def read(spec: DataFile, wanted: Wanted, check: CheckLimit) -> Contents:
    """Return the wanted columns in the file's order. The result is cached: do not modify it."""
    path = Path(spec.file)
    try:
        if not path.is_file():
            raise InputError(f"the file {path} is missing")
        check("data_mb", path.stat().st_size / 1e6)
        return _parse(spec, wanted, sources.read(path), check)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "file") from None
    except InputError as error:
        raise (error if error.key else error.at("file")) from None


@functools.lru_cache(maxsize=4)  # each point of a scan reads the same file
def _parse(spec: DataFile, wanted: Wanted, data: bytes, check: CheckLimit) -> Contents:
    if spec.file.lower().endswith(ARRAY_FORMATS):
        from learndyn.models.datafile.arrays import read_arrays

        spec.check_format(is_text=False)
        table = read_arrays(spec.file, data, wanted, check)
    else:
        from learndyn.models.datafile.text import read_text

        table = read_text(spec, data, wanted, check)
    check("data_rows", len(table))
    return Contents(table, sources.digest(with_unix_line_ends(data)))
