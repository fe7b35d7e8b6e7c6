"""The user's data files in a figure: as a curve, or as a model's inputs or their eigenvalues."""

import keyword
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from learndyn.exceptions import InputError, errors_under
from learndyn.figures.layout import Table
from learndyn.figures.spec.scope import Expression, Scope
from learndyn.models.base import ByForm, Text
from learndyn.models.datafile import columns
from learndyn.models.datafile.spec import PLACE, DataFile, Wanted
from learndyn.models.dataset import Dataset
from learndyn.models.functions import formula as formulas
from learndyn.models.functions.function import OneLine
from learndyn.models.limits import Limits
from learndyn.models.spectrum import EigenvalueFile, names_a_file

SHOWN_ROWS = 5
WITH_FILES = frozenset({"spectrum", "phases", "test", "dataset"})
"""The model keys under which a data file may be named."""


class ColumnFormula(Expression):
    """Values that are computed from the columns of each row."""

    formula: OneLine
    """Arithmetic on columns, by name or as `$1`, and on `parameters`, the model's keys and `N`."""


Column = Annotated[Text | ColumnFormula, ByForm]


class DataSpec(DataFile):
    """Columns of a data file, drawn as markers.

    A column is a name in any letter case, a position such as `$2`, or `{formula: step/N}`.
    """

    x: Column
    """The positions on the x axis."""
    y: Column
    """The values, which are drawn as the first of `show`."""
    stderr: Column | None = None
    """Their standard errors."""

    def label(self, key: str) -> str:
        """Return the name of ``x`` or ``y`` for an axis or a legend."""
        column = getattr(self, key)
        return PLACE.sub(r"column \1", column if isinstance(column, str) else column.formula)


def _check_relative(spec: DataFile) -> None:
    if Path(spec.file).is_absolute():
        raise InputError(f"give {spec.file} as a path from the project's root", "file")


def _parsed(key: str, text: str) -> formulas.Formula:
    text = PLACE.sub(r"_\1", text)  # $1 becomes _1, a valid name of the same length
    names = formulas.mentioned(text) - {*formulas.RESERVED, *keyword.kwlist}
    with errors_under(key, "formula"):
        formula = formulas.parse(text, tuple(sorted(names)))
    if not names:
        raise InputError("uses no column", key, "formula")
    return formula


def _columns_of(formula: formulas.Formula) -> list[str]:
    return [re.sub(r"^_(?=\d+$)", "$", name) for name in formula.names]


def _wanted(given: Mapping[str, str | ColumnFormula], scope: Scope) -> Wanted:
    """Return the columns to read. One is optional if a figure's parameter has the same name."""
    required, optional = [], []
    for key, column in given.items():
        names = [column] if isinstance(column, str) else _columns_of(_parsed(key, column.formula))
        required += [name for name in names if name not in scope.names] or names
        optional += names
    return Wanted(tuple(dict.fromkeys(required)), tuple(sorted({*optional} - {*required})))


def _with_constants(key: str, text: str, found: Any, scope: Scope) -> str:
    """Return a formula with the figure's parameters replaced by their values, for the record."""

    def replaced(match: re.Match[str]) -> str:
        if match[0] in found or match[0] not in scope.names:
            return match[0]
        try:
            return f"({scope.value(match[0])!r})"
        except InputError as error:
            cause = f"{match[0]} is no column of the file, and the formula {error.cause}"
            raise InputError(cause, key, "formula") from None

    return formulas.NAME.sub(replaced, text)


def read(spec: DataSpec, limits: Limits, scope: Scope) -> tuple[Table, list[str]]:
    """Return the points of a curve, and a warning if rows with missing values were left out."""
    import numpy as np

    _check_relative(spec)
    given = {key: getattr(spec, key) for key in ("x", "y", "stderr") if getattr(spec, key)}
    if missing := {"x", "y"} - given.keys():
        raise InputError("should name a column", min(missing))
    table, digest = columns.read(spec, _wanted(given, scope), limits.check)
    keys, points = spec.model_dump(exclude={"file"}, exclude_defaults=True), table[[]].copy()
    for key, column in given.items():
        if isinstance(column, str):
            points[key] = table[column]
        else:
            keys[key] = {"formula": _with_constants(key, column.formula, table, scope)}
            formula = _parsed(key, keys[key]["formula"])
            points[key] = formulas.on_arrays(formula)(*table[_columns_of(formula)].to_numpy().T)
    complete = np.isfinite(points).all(axis=1) & table.notna().all(axis=1)
    if not complete.any():
        raise InputError(f"{spec.file} has no row with numbers in all these columns", "file")
    points, left_out = points[complete] + 0.0, points.index[~complete]  # + 0.0 turns -0.0 into 0.0
    if "stderr" in given and (negative := points.stderr < 0).any():
        cause = f"an error cannot be negative, as {points.stderr[negative].iloc[0]:g} is"
        raise InputError(f"{spec.file}, row {negative.idxmax()}: {cause}", "stderr")
    rows = ", ".join(map(str, left_out[:SHOWN_ROWS])) + ", ..." * (len(left_out) > SHOWN_ROWS)
    warning = (
        f"{spec.file}: left out {len(left_out)} of {len(table)} rows from {spec.label('y')!r}, as "
        f"a value is missing or not finite (row {rows})"
    )
    found = Table(path=spec.file, digest=digest, keys=keys, **points.to_dict("list"))
    return found, [warning] * bool(len(left_out))


def with_files(value: Any, limits: Limits, files: dict[str, str], *key: str | int) -> Any:
    """Return a model with eigenvalue files replaced by numbers, and a data set by its summary.

    Add the digest of each file to ``files``.
    """
    if ".".join(map(str, key)).endswith("spectrum.values") and names_a_file(value):
        with errors_under(*key):
            spec = EigenvalueFile.parse(value)
            _check_relative(spec)
            values, files[spec.file] = spec.read(limits.check)
        return values
    if key == ("dataset",) and isinstance(value, Mapping):
        with errors_under(*key):
            dataset = Dataset.parse({**value, "contents": None})
            _check_relative(dataset)
        files[dataset.file] = dataset.found.checksum
        return dataset.describe()
    if key[:1] not in ((), *((name,) for name in WITH_FILES)):
        return value
    if isinstance(value, Mapping):
        return {k: with_files(item, limits, files, *key, k) for k, item in value.items()}
    if isinstance(value, list) and key == ("phases",):
        return [with_files(item, limits, files, *key, i) for i, item in enumerate(value)]
    return value
