"""The soft committee machine."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from learndyn.exceptions import Conflict
from learndyn.models.base import AnyCase, Count, NonNegative, Number
from learndyn.models.matrices import (
    Matrix,
    Rows,
    Vector,
    check_overlaps,
    entries,
    plain,
    shortest,
    spread,
)
from learndyn.models.network import Model
from learndyn.models.schedule import Rate, Schedule

MOST_UNITS = 512
Units = Annotated[Count, Field(le=MOST_UNITS)]

SecondRate = Annotated[
    Annotated[Rate, Tag("<own>")] | Annotated[Literal["eta"], Tag("<tied>")],
    Discriminator(lambda v: "<tied>" if isinstance(v, str) and v == "eta" else "<own>"),
    BeforeValidator(lambda v: "eta" if isinstance(v, str) and v.strip().lower() == "eta" else v),
]

SHAPES = {"Q0": "KK", "R0": "KM", "w0": "K", "T": "MM", "v": "M"}


class Committee(Model):
    """K student units that learn from M teacher units by on-line gradient descent.

    With Delta = sum_i w_i g(J_i.xi) - sum_n v_n g(B_n.xi) - noise, one step is
    J_i <- (1 - gamma/N) J_i - (eta/N) w_i g'(J_i.xi) Delta xi and
    w_i <- (1 - gamma_w/N) w_i - (eta_w/N) g(J_i.xi) Delta.
    """

    network = "committee"

    K: Units
    """The student's units; required unless Q0, R0 or w0 gives their number."""
    M: Units
    """The teacher's units; required unless T, R0 or v gives their number."""
    activation: Annotated[Literal["erf", "linear"], AnyCase] = "erf"
    """The function g of a unit: erf(x/sqrt 2), or x."""
    T: Matrix = 1
    """The teacher's overlaps, M x M; a number means a multiple of the identity."""
    v: Vector = 1
    """The teacher's M output weights; a number sets them all."""
    Q0: Matrix = 0.5
    """The student's overlaps at t = 0, K x K; a number means a multiple of the identity."""
    R0: Matrix = 0
    """The overlaps of student and teacher at t = 0, K x M; a number sets every entry."""
    w0: Vector = 1
    """The student's K output weights at t = 0; a number sets them all."""
    perturbation: Number = 0
    """Added to the diagonal of R0, to seed the escape from the plateau."""
    start: Annotated[Literal["exact", "random"], AnyCase] = "exact"
    """`exact` starts from Q0 and R0; `random` draws independent units of mean square length Q0."""
    eta: Rate = 1
    """The learning rate of the first layer."""
    eta_w: SecondRate = 0
    """The learning rate of the output weights; `eta` ties it to that of the first layer."""
    gamma: Rate = 0
    """The weight decay of the first layer."""
    gamma_w: Rate = 0
    """The decay of the output weights."""
    label_noise: NonNegative = 0
    """The standard deviation of the Gaussian noise added to the teacher's output."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Read K and M off the matrices."""
        if not isinstance(values, Mapping):
            return values
        values = {k: item for k, item in values.items() if item is not None or k not in ("K", "M")}
        for name, sizes in SHAPES.items():
            item = plain(values.get(name))
            for size in sizes:
                if isinstance(item, list) and item:
                    values.setdefault(size, len(item))
                    item = item[0]
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, sizes in SHAPES.items():
            self._check_shape(name, sizes)
            # One spelling for each model, so that equal models share a cache key.
            self.__dict__[name] = shortest(getattr(self, name), diagonal=name in ("Q0", "T"))
        if self.start == "random":
            self._check_random_start()
        check_overlaps(
            self.teacher_overlaps,
            self.first_Q,
            self.first_R,
            blame="perturbation" if self.perturbation and self.R0 == 0 else "R0",
        )
        return self

    def _check_shape(self, name: str, sizes: str) -> None:
        given, wanted = getattr(self, name), [getattr(self, size) for size in sizes]
        if isinstance(given, tuple):
            found = [len(given), *([len(given[0])] if len(sizes) == 2 else [])]
            if found != wanted:
                shapes = (" x ".join(map(str, each)) for each in (sizes, wanted, found))
                raise Conflict("should have the size {} = {}, not {}".format(*shapes), name)

    def _check_random_start(self) -> None:
        for name in ("R0", "perturbation"):
            if getattr(self, name) != 0:
                raise Conflict("must be 0 with a random start, which draws the overlaps", name)
        if any(row[k] for i, row in enumerate(self.first_Q) for k in range(i)):
            raise Conflict("must be diagonal with a random start, of independent units", "Q0")

    @property
    def teacher_overlaps(self) -> Rows:
        return spread(self.T, self.M, self.M, diagonal=True)

    @property
    def teacher_weights(self) -> tuple[float, ...]:
        return entries(self.v, self.M)

    @property
    def first_Q(self) -> Rows:
        return spread(self.Q0, self.K, self.K, diagonal=True)

    @property
    def first_R(self) -> Rows:
        """R0 in full, with the perturbation."""
        return tuple(
            tuple(value + self.perturbation * (i == n) for n, value in enumerate(row))
            for i, row in enumerate(spread(self.R0, self.K, self.M, diagonal=False))
        )

    @property
    def first_w(self) -> tuple[float, ...]:
        return entries(self.w0, self.K)

    @property
    def rates(self) -> tuple[Schedule, ...]:
        """eta, gamma, eta_w and gamma_w."""
        eta_w = self.eta if isinstance(self.eta_w, str) else self.eta_w
        return tuple(map(Schedule.of, (self.eta, self.gamma, eta_w, self.gamma_w)))

    @property
    def trains_w(self) -> bool:
        """Whether the output weights change."""
        return any(rate.initial for rate in self.rates[2:])
