"""Inputs with a diagonal covariance, whose directions form bands of equal eigenvalue."""

import itertools
import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import Count, Frozen, NonNegative, Number, OneOrMore, Positive, Text
from learndyn.models.datafile import columns
from learndyn.models.datafile.spec import CheckLimit, DataFile, Wanted

MAX_BANDS = 100_000
FILE_ENDINGS = (".csv", ".tsv", ".txt", ".dat", *columns.ARRAY_FORMATS)
Exponent = Annotated[Number, Field(ge=-20, le=20)]
ROUNDING = 1e-6
"""A negative eigenvalue within this fraction of the largest is taken for rounding error, as 0."""


def _clip_negative(values: tuple[float, ...]) -> tuple[float, ...]:
    lowest = -ROUNDING * max(values)
    for i, value in enumerate(values):
        if value < min(lowest, 0):
            raise InputError(f"an eigenvalue cannot be negative, as {value:g} is", i)
    return tuple(max(0.0, value) for value in values)


Eigenvalues = Annotated[
    tuple[Annotated[Number, Field(le=1e12)], ...],
    Field(max_length=MAX_BANDS),
    OneOrMore,
    AfterValidator(_clip_negative),
]


def _check_rows(limit: str, amount: float) -> None:
    if limit == "data_rows" and amount > MAX_BANDS:
        raise InputError(f"has more rows than the {MAX_BANDS} bands that a spectrum may have")


class EigenvalueFile(DataFile):
    """Eigenvalues from a column of a data file, read like `data`. The model stores the numbers."""

    column: Text
    """The column of the eigenvalues: a name in any letter case, or a position such as `$1`."""

    def read(self, check: CheckLimit = _check_rows) -> tuple[tuple[float, ...], str]:
        """Return the eigenvalues and the file's checksum. Only the last rows may lack a value."""
        table, digest = columns.read(self, Wanted((self.column,)), check)
        column = table[self.column]
        if column.isna().all():
            raise InputError(f"{self.file} has no numbers", "file")
        column = column.loc[: column.last_valid_index()]
        if (missing := column.isna()).any():
            cause = "the value is missing, and a spectrum without it would be another model"
            raise InputError(f"{self.file}, row {missing.idxmax()}: {cause}", "column")
        try:
            return _clip_negative(tuple(column.tolist())), digest
        except InputError as error:
            row = column.index[error.key[0]]
            raise InputError(f"{self.file}, row {row}: {error.cause}", "column") from None


def names_a_file(values: Any) -> bool:
    return isinstance(values, Mapping) and "formula" not in values


def _from_file(values: Any) -> Any:
    if isinstance(values, str) and values.lower().endswith(FILE_ENDINGS):
        raise InputError(f"to read a file, write {{file: {values}, column: ...}}")
    if not names_a_file(values):
        return values
    return EigenvalueFile.parse(values).read()[0]


FromFile = BeforeValidator(_from_file, json_schema_input_type=Eigenvalues | EigenvalueFile | None)


class Bands(NamedTuple):
    """The input spectrum, as bands: groups of input directions that have the same variance.

    For each band: that eigenvalue, its fraction of the N directions, and its share of |B|^2.
    """

    values: tuple[float, ...]
    fractions: tuple[float, ...]
    shares: tuple[float, ...]

    def sizes(self, N: int) -> list[int]:
        """Return the number of directions in each band, by rounding the cumulative fractions."""
        total, ends = 0.0, [0]
        for fraction in self.fractions:
            total += fraction
            ends.append(round(total * N))
        return [after - before for before, after in itertools.pairwise(ends)]


WHITE = Bands((1.0,), (1.0,), (1.0,))


def _normalised(values: tuple[float, ...], total: float = 1) -> tuple[float, ...]:
    factor = math.fsum(values) / total
    return tuple(value / factor for value in values)


class Spectrum(Frozen):
    """The eigenvalues of the inputs' covariance: a list of bands, or a power law."""

    values: Annotated[Eigenvalues | None, FromFile] = None
    """The eigenvalue of each band: a list, or `{file, column}`."""
    fractions: Annotated[tuple[Positive, ...], OneOrMore] | None = None
    """The fraction of the N directions in each band, rescaled to sum to 1; by default equal."""
    teacher: Annotated[tuple[NonNegative, ...], OneOrMore] | None = None
    """Each band's relative share of a teacher's squared length; by default `fractions`."""
    power: Exponent | None = None
    """In place of `values`: band j has an eigenvalue proportional to j^-power, with mean 1."""
    modes: Annotated[Count, Field(le=MAX_BANDS)] | None = None
    """With `power`, the number of bands, which all have the same size."""
    teacher_power: Exponent = 0
    """With `power`, the teacher's share in band j falls as j^-teacher_power."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.power is not None:
            for key in filter(self.__dict__.get, ("values", "fractions", "teacher")):
                raise Conflict("cannot be combined with power, which sets it", key)
            if self.modes is None:
                raise Conflict("is required with power", "modes")
            return self
        for key in filter(self.__dict__.get, ("modes", "teacher_power")):
            raise Conflict("means nothing without power", key)
        if self.values is None:
            raise Conflict("is required, or else power and modes", "values")
        for key in "fractions", "teacher":
            if (given := getattr(self, key)) and len(given) != len(self.values):
                raise Conflict(f"has {len(given)} entries for {len(self.values)} values", key)
        if self.teacher and not any(self.teacher):
            raise InputError("should not all be 0", "teacher")
        if not any(map(math.prod, zip(self.values, self.bands.shares, strict=True))):
            raise Conflict("are 0 wherever the teacher has a share, so it sees nothing", "values")
        return self

    @property
    def bands(self) -> Bands:
        count = self.modes or len(self.values or ())
        fractions = _normalised(self.fractions or (1.0,) * count)
        if self.power is None:
            return Bands(self.values or (), fractions, _normalised(self.teacher or fractions))
        values, shares = (
            tuple(j**-power for j in range(1, count + 1))
            for power in (self.power, self.teacher_power)
        )
        return Bands(_normalised(values, count), fractions, _normalised(shares))
