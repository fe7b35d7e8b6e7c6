"""The soft committee machine."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from learndyn.exceptions import Conflict
from learndyn.models import combinations
from learndyn.models.activations.activation import Activation
from learndyn.models.base import (
    AnyCase,
    ByForm,
    Count,
    Frozen,
    NonNegative,
    Number,
    Positive,
    PositiveOrInf,
)
from learndyn.models.dotted import RATES
from learndyn.models.layers import MOST_UNITS, ActivationForms, LossForms, Target, record_of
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
from learndyn.models.network import Phased
from learndyn.models.phases import Phases
from learndyn.models.schedules.best_at import BestAt
from learndyn.models.schedules.forms import Rate, RateForms, Timeline, as_schedule
from learndyn.models.spectrum import WHITE, Bands, Spectrum
from learndyn.models.tasks import ONE_TASK, Task, Tasks

UnitCount = Annotated[Count, Field(le=MOST_UNITS)]

SHAPES = {"Q0": "KK", "R0": "KM", "w0": "K", "T": "MM", "v": "M"}
SHAPES |= {"bias0": "K", "teacher_bias": "M"}
PHASE_KEYS = {*RATES, "label_noise", "loss", "v", "tasks.v", "drift", "task", "spectrum.values"}
"""The model keys that a phase may change."""
PLAIN_GRADIENT = frozenset(
    {"K", "M", "activation", "teacher_activation", "target", "loss", "label_noise", "start"}
    | {"alpha", "tasks", "task", "drift", "spectrum", "perturbation", "natural", "normalise"}
    | {"batch", *SHAPES, *RATES}
)
"""The model keys that closed forms and pairwise quadrature allow. Others need joint quadrature."""


class Batch(Frozen):
    """A batch that grows with the number of inputs."""

    fraction: Annotated[Positive, Field(le=1e4)]
    """An update takes round(fraction N) examples."""


class Committee(Phased):
    """K student units that learn from M teacher units by on-line gradient descent.

    The output is sum_i w_i g(x_i), with x_i = J_i.xi + b_i. With Delta = d loss/d output, one step
    is J_i <- (1 - gamma/N) J_i - (eta/N) w_i g'(x_i) Delta xi and w_i <- (1 - gamma_w/N) w_i -
    (eta_w/N) g(x_i) Delta.
    """

    network = "committee"
    shapes: ClassVar[Mapping[str, str]] = SHAPES

    K: UnitCount
    """The number of student units; required unless Q0, R0 or w0 implies it."""
    M: UnitCount
    """The number of teacher units; required unless T, R0 or v implies it."""
    alpha: PositiveOrInf = math.inf
    """The training set's size over N; `inf` means a fresh example at every step."""
    activation: Annotated[ActivationForms, ByForm] = "erf"
    """The function g of a unit; by default erf(x/sqrt 2)."""
    teacher_activation: Annotated[ActivationForms, ByForm] | None = None
    """The activation of the teacher's units; by default the student's."""
    target: Target | None = None
    """The label before noise, as your function of the teacher's fields, in place of its units."""
    loss: Annotated[LossForms, ByForm] = "square"
    """The loss of output S and label L: (S - L)^2/2, ln(1 + exp(-L S)), -L S, or your function."""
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
    bias0: Vector = 0
    """The K biases that are added to the student's fields, at t = 0; a number sets them all."""
    teacher_bias: Vector = 0
    """The teacher's M biases; a number sets them all."""
    perturbation: Number = 0
    """Added to the diagonal of R0, to break the symmetry that holds units on the plateau."""
    start: Annotated[Literal["exact", "random"], AnyCase] = "exact"
    """`exact` starts from Q0 and R0; `random` draws independent units of mean square length Q0."""
    eta: Annotated[RateForms | BestAt | Literal["local"], ByForm] = 1
    """The learning rate of the first layer; `local` is the one at which E_g falls fastest now."""
    eta_w: Annotated[RateForms | Literal["eta"], ByForm] = 0
    """The learning rate of the output weights; `eta` ties it to that of the first layer."""
    eta_bias: Annotated[RateForms | Literal["eta"], ByForm] = 0
    """The learning rate of the biases; `eta` ties it to that of the first layer."""
    gamma: Rate = 0
    """The weight decay of the first layer."""
    gamma_w: Rate = 0
    """The decay of the output weights."""
    label_noise: NonNegative = 0
    """The standard deviation of the Gaussian noise added to the teacher's output."""
    natural: bool = False
    """Natural gradient: multiply each step by the inverse Fisher matrix of the first layer."""
    normalise: bool = False
    """Spherical descent: rescale each J_i to its initial length after every update."""
    batch: Annotated[Count | Batch, ByForm] = 1
    """The number of examples in one update, which adds the sum of their steps."""
    tasks: Tasks | None = None
    """Several teachers. Learning from one of them is called a task."""
    task: Task = 1
    """The task to train on, counted from 1; or each task's probability of supplying an example."""
    drift: NonNegative = 0
    """The teacher turns at random after each example; new and old have the overlap 1 - drift/N."""
    spectrum: Spectrum | None = None
    """The covariance of the inputs; by default they are white."""
    phases: Phases = ()
    """Changes to model keys, each from the time `from` on, such as `{from: 100, task: 2}`."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Return the input with any missing K and M inferred from the sizes of the matrices."""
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
            self.task_overlaps,
            self.first_Q,
            [row[: self.M] for row in self.first_R],
            blame="perturbation" if self.perturbation and self.R0 == 0 else "R0",
        )
        combinations.check(self)
        return self.check_phases()

    def why_unchangeable(self, key: str) -> str | None:
        if self.restricted and key in ("v", "label_noise"):
            return "the labels of a restricted set are drawn once"
        if {key, key.partition(".")[0], ".".join(key.split(".")[:2])} & PHASE_KEYS:
            return None
        return (
            f"it fixes the state or the network. A phase may change {', '.join(sorted(PHASE_KEYS))}"
        )

    def followed_by(self, values: Mapping[str, Any]) -> Self:
        later, count = self.parse(values), len(self.bands.values)
        if len(later.bands.values) != count:
            cause = f"should keep the number of bands, which is {count}: it fixes the state"
            raise Conflict(cause, "spectrum", "values")
        return later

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
    def all_tasks(self) -> Tasks:
        return self.tasks or ONE_TASK

    @property
    def task_probabilities(self) -> tuple[float, ...]:
        """The probability that an example belongs to each task."""
        if isinstance(self.task, tuple):
            return tuple(chance / sum(self.task) for chance in self.task)
        return tuple(float(n + 1 == self.task) for n in range(self.all_tasks.count))

    @property
    def heads(self) -> int:
        """The number of sets of output weights: one for each task, or 1 if the tasks share them."""
        return self.all_tasks.count if self.separate_heads else 1

    @property
    def separate_heads(self) -> bool:
        return self.all_tasks.heads == "separate"

    @property
    def teachers(self) -> int:
        """The number of teacher units, summed over all tasks."""
        return self.M * self.all_tasks.count

    def _by_task(self, row: tuple[float, ...], own: int) -> tuple[float, ...]:
        count, alike = self.all_tasks.count, self.all_tasks.similarity
        return tuple(x if n == own else alike * x + 0 for n in range(count) for x in row)

    @property
    def task_overlaps(self) -> Rows:
        return spread(self.T, self.M, self.M, diagonal=True)

    @property
    def teacher_overlaps(self) -> Rows:
        """The overlaps T of the teacher units of all tasks, (teachers, teachers)."""
        rows = self.task_overlaps
        return tuple(self._by_task(row, n) for n in range(self.all_tasks.count) for row in rows)

    @property
    def teacher_weights(self) -> tuple[float, ...]:
        """The output weights v of the teacher units of all tasks, (teachers,)."""
        count, v = self.all_tasks.count, self.all_tasks.v
        if v is None:
            return entries(self.v, self.M) * count
        return tuple(x for row in spread(v, count, self.M, diagonal=False) for x in row)

    @property
    def bands(self) -> Bands:
        return self.spectrum.bands if self.spectrum else WHITE

    @property
    def first_Q(self) -> Rows:
        return spread(self.Q0, self.K, self.K, diagonal=True)

    @property
    def first_R(self) -> Rows:
        """R at t = 0, (K, teachers), including the perturbation."""
        return tuple(
            self._by_task(tuple(x + self.perturbation * (i == n) for n, x in enumerate(row)), 0)
            for i, row in enumerate(spread(self.R0, self.K, self.M, diagonal=False))
        )

    @property
    def first_w(self) -> tuple[float, ...]:
        return entries(self.w0, self.K)

    @property
    def g(self) -> Activation:
        return record_of(self.activation)

    @property
    def same_units(self) -> bool:
        """Whether the teacher is a sum of units with the student's activation."""
        return self.target is None and self.teacher_activation in (None, self.activation)

    @property
    def biased(self) -> bool:
        """Whether a bias is set or trained."""
        return bool(self.bias0 or self.teacher_bias or self.timeline.eta_bias)

    @property
    def has_closed_forms(self) -> bool:
        """Whether the averages over an example have closed forms."""
        known = self.g.pair and self.same_units and self.loss == "square" and not self.biased
        return bool(known) and self.plain_gradient

    @property
    def pairwise(self) -> bool:
        """Whether the averages over an example reduce to integrals over two fields at a time."""
        return self.target is None and self.linear_in_label

    @property
    def linear_in_label(self) -> bool:
        """Whether the gradient is a linear function of the label."""
        return self.loss in ("square", "correlation") and self.plain_gradient

    @property
    def plain_gradient(self) -> bool:
        """Whether d loss/dx_i = w_i g'(x_i) d loss/d output: no key outside `PLAIN_GRADIENT`."""
        return self.uses_only(PLAIN_GRADIENT)

    @property
    def fraction(self) -> float:
        return self.batch.fraction if isinstance(self.batch, Batch) else 0.0

    def batch_size(self, N: int) -> int:
        return round(self.fraction * N) if isinstance(self.batch, Batch) else self.batch

    @property
    def timeline(self) -> Timeline:
        """The schedules, ignoring `phases`. `eta: local` appears as 1, which `LocalRate` scales."""
        eta = 1.0 if isinstance(self.eta, str) else self.eta
        eta_w, eta_bias = (eta if isinstance(r, str) else r for r in (self.eta_w, self.eta_bias))
        rates = map(as_schedule, (eta, self.gamma, eta_w, self.gamma_w, eta_bias))
        return Timeline(*rates).during(*self.interval)

    @property
    def local(self) -> bool:
        """Whether eta is the locally optimal rate."""
        return self.eta == "local"

    @property
    def preconditioned(self) -> bool:
        """Whether the step is scaled using the overlaps, by `natural` or by `eta: local`."""
        return self.natural or self.local

    @property
    def optimiser_cost(self) -> int:
        preconditioned = any(stage.preconditioned for _, stage in self.stages)
        return preconditioned * (8 * self.K * (self.K + self.teachers)) ** 2

    @property
    def trains_w(self) -> bool:
        """Whether the output weights change."""
        return bool(self.timeline.eta_w or self.timeline.gamma_w)
