"""A real data set as the inputs, and the Gaussian mixture that is equivalent to it.

A model stores only the file's name and a summary with its checksum. The rows are read when they are
needed, and NumPy is imported only then.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from learndyn.exceptions import Conflict, InputError, errors_under
from learndyn.models.base import Count, Frozen, Number, OneOrMore, Text, unknown
from learndyn.models.datafile.spec import DataFile, class_name
from learndyn.models.limits import MOST_UNITS
from learndyn.models.mixture import Component
from learndyn.models.spectrum import Bands

MAX_INPUTS = 10_000
"""The longest row. The covariance of the rows is diagonalised, at a cost of N^3."""


class Contents(Frozen):
    """What learndyn found in the file. You never write this key."""

    checksum: str
    """The file's checksum, by which a change to it is noticed."""
    N: Count
    """The length of a row."""
    classes: tuple[str, ...]
    """The names of the classes, in order."""
    counts: tuple[Count, ...]
    """The number of rows in each class."""


class _Selection(DataFile):
    columns: Annotated[tuple[Text, ...], OneOrMore] | None = None
    """The columns, or the arrays of an `.npz`, that hold the inputs; by default all the others."""
    cluster: Text | None = None
    """The column or array with each row's class. Without it, the teacher labels the rows."""


@functools.lru_cache(maxsize=1)  # each curve and each point of a scan reads the same file
def _read_version(selection: _Selection, version: object) -> Any:
    from learndyn.models.datafile import rows

    return rows.read(selection, selection.columns, selection.cluster)


def _read(selection: _Selection) -> Any:
    """Return the file's `rows.Rows`. It is read again only if its place, size or times differ."""
    path = Path(selection.file).absolute()
    stat = path.stat() if path.is_file() else None
    return _read_version(
        selection, stat and (path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    )


def _contents(rows: Any) -> Contents:
    import numpy as np

    counts = np.bincount(rows.membership).tolist()
    return Contents(
        checksum=rows.checksum, N=rows.inputs.shape[1], classes=rows.classes, counts=counts
    )


class Standardised(NamedTuple):
    """The rows with mean 0 and mean variance 1, in the eigenbasis of their pooled covariance."""

    inputs: Any
    """(p, N)."""
    membership: Any
    """(p,): the index of each row's class."""
    means: Any
    """(classes, N): the mean of each class."""
    eigenvalues: Any
    """(N,), decreasing."""


@functools.lru_cache(maxsize=1)
def _standardised(selection: _Selection, contents: Contents) -> Standardised:
    import numpy as np

    rows = _read(selection)
    if _contents(rows) != contents:
        raise InputError(f"{selection.file} has changed since this model was made", "file")
    inputs = rows.inputs - rows.inputs.mean(axis=0)
    inputs /= np.abs(inputs).max()  # so that no square overflows
    inputs /= np.sqrt(np.einsum("pj,pj->", inputs, inputs) / inputs.size)
    counts = np.array(contents.counts)[:, None]
    means = np.array([inputs[rows.membership == c].mean(axis=0) for c in range(len(counts))])
    values, axes = np.linalg.eigh((inputs.T @ inputs - means.T @ (counts * means)) / len(inputs))
    axes = (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))]))[:, ::-1]
    values = np.where(values > 1e-12 * max(values[-1], 1), values, 0)[::-1]
    return Standardised(inputs @ axes, rows.membership, means @ axes, values)


def _by_class_name(labels: Any) -> Any:
    if not isinstance(labels, Mapping):
        return labels
    return {class_name(str(name)): label for name, label in labels.items()}


class Dataset(_Selection):
    """The rows of a file as inputs, centred and scaled by one factor to a mean variance of 1."""

    labels: Annotated[dict[str, Number] | None, BeforeValidator(_by_class_name)] = None
    """The label of each class, as `{class: label}`; by default the classes' numbers, from 1."""
    holdout: Annotated[Number, Field(ge=0, lt=1)] = 0
    """The share of the rows that each run sets aside at random, to measure the errors on."""
    contents: Contents | None = None
    """A summary of the file, which learndyn fills in."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cluster in (self.columns or ()):
            raise Conflict(f"has {self.cluster!r}, which holds the classes", "columns")
        self.__dict__["contents"] = self.contents or _contents(_read(self._selection))
        classes, rows = self.classes, sum(self.found.counts)
        if self.found.N > MAX_INPUTS:
            raise InputError(
                f"has rows of {self.found.N} inputs, past the limit of {MAX_INPUTS}", "file"
            )
        if len(classes) > MOST_UNITS or len(classes) in (1, rows):
            cause = f"has {len(classes)} distinct values in {rows} rows"
            raise InputError(f"{cause}, and should name 2 to {MOST_UNITS} classes", "cluster")
        if self.holdout and not 0 < self.held_out < rows:
            raise InputError(f"sets aside {self.held_out} of the {rows} rows", "holdout")
        if self.labels is not None:
            if not classes:
                raise Conflict("needs cluster, which names each row's class", "labels")
            for name in (name for name in self.labels if name not in classes):
                raise InputError(unknown("class", name, classes), "labels", name)
            for name in (name for name in classes if name not in self.labels):
                raise InputError(f"gives no label for the class {name!r}", "labels")
        return self

    @property
    def _selection(self) -> _Selection:
        return _Selection.model_construct(**{k: getattr(self, k) for k in _Selection.model_fields})

    @property
    def found(self) -> Contents:
        assert self.contents
        return self.contents

    @property
    def classes(self) -> tuple[str, ...]:
        return self.found.classes

    @property
    def held_out(self) -> int:
        return round(self.holdout * sum(self.found.counts))

    def keys_in_use(self, within: str = "") -> Any:
        return (f"{within}.holdout",) if self.holdout else ()

    def rows(self) -> Standardised:
        """Return the rows. Raise InputError if the file is no longer the one in `contents`."""
        with errors_under("dataset"):
            return _standardised(self._selection, self.found)

    @property
    def bands(self) -> Bands:
        """One band for each eigenvector of the pooled covariance."""
        equal = (1 / self.found.N,) * self.found.N
        return Bands(tuple(self.rows().eigenvalues.tolist()), equal, equal)

    @property
    def components(self) -> tuple[Component, ...]:
        """The classes, whose means are the fixed vectors."""
        counts, numbers = self.found.counts, range(len(self.classes))
        labels = self.labels or {name: c + 1.0 for c, name in enumerate(self.classes)}
        means = [tuple(float(n == c) for n in numbers) for c in numbers]
        return tuple(
            Component(counts[c] / sum(counts), means=(means[c],), label=labels[name])
            for c, name in enumerate(self.classes)
        )
