"""The soft committee machine."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from learndyn.activations import ACTIVATIONS
from learndyn.activations.activation import Activation
from learndyn.exceptions import Conflict
from learndyn.models.base import AnyCase, ByForm, Count, NonNegative, Number, PositiveOrInf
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
from learndyn.models.schedule import Rate, RateForms, Timeline, as_schedule

MOST_UNITS = 512
Units = Annotated[Count, Field(le=MOST_UNITS)]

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
    alpha: PositiveOrInf = math.inf
    """The training set's size over N; `inf` means a fresh example at every step."""
    activation: Annotated[Literal[*ACTIVATIONS], AnyCase] = "erf"  # type: ignore[valid-type]
    """The function g of a unit; by default erf(x/sqrt 2)."""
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
    eta: Annotated[RateForms | Literal["local"], ByForm] = 1
    """The learning rate of the first layer; `local` is the one at which E_g falls fastest now."""
    eta_w: Annotated[RateForms | Literal["eta"], ByForm] = 0
    """The learning rate of the output weights; `eta` ties it to that of the first layer."""
    gamma: Rate = 0
    """The weight decay of the first layer."""
    gamma_w: Rate = 0
    """The decay of the output weights."""
    label_noise: NonNegative = 0
    """The standard deviation of the Gaussian noise added to the teacher's output."""
    natural: bool = False
    """Natural gradient: multiply each step by the inverse Fisher matrix of the first layer."""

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
        if self.g.kinked and min(row[i] for i, row in enumerate(self.first_Q)) <= 0:
            raise Conflict("must give each unit a length: at 0 it has no gradient", "Q0")
        if self.local:
            self._check_local_rate()
        if self.natural:
            self._check_natural_gradient()
        return self

    def _check_local_rate(self) -> None:
        for name in "gamma", "eta_w", "gamma_w":
            if getattr(self.timeline, name):
                cause = "that rate is derived for fixed output weights and no decay"
                raise Conflict(f"must be 0 with eta: local, as {cause}", name)

    def _check_natural_gradient(self) -> None:
        if not self.g.natural:
            cause = f"the Fisher matrix is not inverted for {self.activation} units"
            raise Conflict(f"needs erf units: {cause}", "natural")
        if self.trains_w:
            cause = "the Fisher matrix covers the first layer only"
            raise Conflict(f"needs fixed output weights: {cause}", "natural")
        singular = "makes the Fisher matrix singular, and natural gradient needs its inverse"
        if 0 in self.first_w:
            raise Conflict(f"holds a 0, which {singular}", "w0")
        Q = self.first_Q
        for i in range(self.K):
            if any(2 * abs(Q[i][k]) >= (1 - 1e-9) * (Q[i][i] + Q[k][k]) for k in range(i)):
                raise Conflict(f"has two equal or opposite units, which {singular}", "Q0")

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
    def g(self) -> Activation:
        return ACTIVATIONS[self.activation]

    @property
    def timeline(self) -> Timeline:
        """The rates. A local eta stands as 1, for the methods to scale."""
        eta = 1.0 if isinstance(self.eta, str) else self.eta
        eta_w = eta if isinstance(self.eta_w, str) else self.eta_w
        return Timeline(*map(as_schedule, (eta, self.gamma, eta_w, self.gamma_w)))

    @property
    def local(self) -> bool:
        """Whether eta is the locally optimal rate."""
        return self.eta == "local"

    @property
    def steered(self) -> bool:
        """Whether a step depends on the overlaps, as well as on its example."""
        return self.natural or self.local

    @property
    def restricted(self) -> bool:
        """Whether the examples come from a finite training set."""
        return self.alpha < math.inf

    @property
    def trains_w(self) -> bool:
        """Whether the output weights change."""
        return bool(self.timeline.eta_w or self.timeline.gamma_w)
