"""Vector and matrix values of a model, and the check that overlaps belong to real vectors."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import Number, from_array

Rows = tuple[tuple[float, ...], ...]

EIGENVALUE_TOLERANCE = 2e-6
"""How negative an eigenvalue may be, relative to the largest overlap. This admits overlaps typed to
six digits, and equal students with a perturbation X, whose eigenvalue is about -X^2."""

RANK_TOLERANCE = 1e-12
"""Eigenvalues of T below this fraction of the largest count as 0."""


def plain(value: Any) -> Any:
    """Convert an array or tuple to a list, and likewise its rows."""
    value = from_array(value)
    if not isinstance(value, list | tuple):
        return value
    return [list(row) if isinstance(row, tuple) else from_array(row) for row in value]


def _check_rectangular(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values or () in values:
        raise InputError("should not be empty")
    if len({len(row) for row in values if isinstance(row, tuple)}) > 1:
        raise InputError("has rows of different lengths")
    return values


Entry = Annotated[Number, Field(ge=-1e12, le=1e12)]
ONE_OR_LIST = Discriminator(lambda v: "<all>" if isinstance(v, list | tuple) else "<one>")

Vector = Annotated[
    Annotated[Entry, Tag("<one>")]
    | Annotated[tuple[Entry, ...], AfterValidator(_check_rectangular), Tag("<all>")],
    ONE_OR_LIST,
    BeforeValidator(plain),
]
Matrix = Annotated[
    Annotated[Entry, Tag("<one>")]
    | Annotated[tuple[tuple[Entry, ...], ...], AfterValidator(_check_rectangular), Tag("<all>")],
    ONE_OR_LIST,
    BeforeValidator(plain),
]


def entries(vector: float | tuple[float, ...], size: int) -> tuple[float, ...]:
    """Return all the entries of a vector. A single number stands for every entry."""
    return vector if isinstance(vector, tuple) else (vector,) * size


def spread(matrix: float | Rows, rows: int, columns: int, *, diagonal: bool) -> Rows:
    """Return a matrix's rows. A single number fills the diagonal if ``diagonal``, else all."""
    if isinstance(matrix, tuple):
        return matrix
    return tuple(
        tuple(matrix if i == k or not diagonal else 0.0 for k in range(columns))
        for i in range(rows)
    )


def shortest(value: Any, *, diagonal: bool) -> Any:
    """Return the single number that stands for a vector or matrix, or else the value itself."""
    if not isinstance(value, tuple):
        return value
    if not isinstance(value[0], tuple):
        return value[0] if len(set(value)) == 1 else value
    full = spread(value[0][0], len(value), len(value[0]), diagonal=diagonal)
    return value[0][0] if value == full else value


def check_overlaps(T: Rows, Q: Rows, R: Sequence[Sequence[float]], blame: str) -> None:
    """Raise InputError if no real vectors have the overlaps T (M, M), Q (K, K) and R (K, M).

    T, Q and Q - R T^-1 R^T must be positive semidefinite. If only the third is not, the exception
    names the key ``blame``.
    """
    import numpy as np

    for name, rows in (("T", T), ("Q0", Q)) if T else (("Q0", Q),):
        matrix = np.array(rows)
        size = np.abs(matrix).max()
        if np.abs(matrix - matrix.T).max() > 1e-12 * size:
            raise InputError("should be symmetric, as overlaps are", name)
        if (least := np.linalg.eigvalsh(matrix)[0]) < -EIGENVALUE_TOLERANCE * size:
            cause = f"no vectors have these overlaps: the matrix has the eigenvalue {least:.3g}"
            raise InputError(cause, name)
    if not T:
        return
    lengths, axes = np.linalg.eigh(T)
    if lengths[-1] <= 0:
        raise InputError("leaves the teacher without any weights", "T")
    along = np.array(R) @ axes / np.sqrt(np.maximum(abs(lengths), RANK_TOLERANCE * lengths[-1]))
    least = np.linalg.eigvalsh(Q - along @ along.T)[0]
    if least < -EIGENVALUE_TOLERANCE * max(np.max(Q), 1):
        raise Conflict(
            "no vectors have these overlaps: the students' parts along the teachers are longer "
            f"than Q0 allows (Q0 - R0 T^-1 R0^T has the eigenvalue {least:.3g})",
            blame,
        )
