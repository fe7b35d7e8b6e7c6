"""The soft committee machine."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import model_validator

from learndyn.models import combinations, field_model
from learndyn.models.activations.activation import Activation
from learndyn.models.base import ByForm, NonNegative
from learndyn.models.dotted import RATES
from learndyn.models.field_model import FieldModel
from learndyn.models.functions.function import Function
from learndyn.models.layers import ActivationForms, LossForms, record_of
from learndyn.models.matrices import Rows, Vector, entries, spread
from learndyn.models.mixture import Component
from learndyn.models.schedules.best_at import BestAt, SearchedRate
from learndyn.models.schedules.forms import RateForms
from learndyn.models.schedules.shares import is_scheduled, unequal
from learndyn.models.tasks import ONE_TASK, Task, Tasks

SHAPES = field_model.SHAPES | {"w0": "K", "v": "M", "bias0": "K", "teacher_bias": "M"}
PHASE_KEYS = field_model.PHASE_KEYS | {"eta_bias", "dropout", "v", "tasks.v", "drift", "task"}
PLAIN_GRADIENT = frozenset(
    {"K", "M", "activation", "teacher_activation", "target", "loss", "label_noise", "start"}
    | {"alpha", "tasks", "task", "drift", "spectrum", "perturbation", "natural", "normalise"}
    | {"batch", "order", "optimiser", "mixture", "dataset", "test", *SHAPES, *RATES}
)
"""The model keys that closed forms and pairwise quadrature allow. Others need joint quadrature."""


class Committee(FieldModel):
    """K student units that learn from M teacher units by on-line gradient descent.

    The output is sum_i w_i g(x_i), with x_i = J_i.xi + b_i. With Delta = d loss/d output, one step
    is J_i <- (1 - gamma/N) J_i - (eta/N) w_i g'(x_i) Delta xi and w_i <- (1 - gamma_w/N) w_i -
    (eta_w/N) g(x_i) Delta.
    """

    network = "committee"
    shapes: ClassVar[Mapping[str, str]] = SHAPES
    phase_keys: ClassVar[frozenset[str]] = PHASE_KEYS

    activation: Annotated[ActivationForms, ByForm] = "erf"
    """The function g of a unit; by default erf(x/sqrt 2)."""
    teacher_activation: Annotated[ActivationForms, ByForm] | None = None
    """The activation of the teacher's units; by default the student's."""
    loss: Annotated[LossForms, ByForm] = "square"
    """The loss of output S and label L: (S - L)^2/2, ln(1 + exp(-L S)), -L S, or your function."""
    v: Vector = 1
    """The teacher's M output weights; a number sets them all."""
    w0: Vector = 1
    """The student's K output weights at t = 0; a number sets them all."""
    bias0: Vector = 0
    """The K biases that are added to the student's fields, at t = 0; a number sets them all."""
    teacher_bias: Vector = 0
    """The teacher's M biases; a number sets them all."""
    eta: Annotated[RateForms | BestAt | Literal["local"], ByForm] = 1  # type: ignore[assignment]
    """The learning rate of the first layer; `local` is the one at which E_g falls fastest now."""
    eta_bias: Annotated[RateForms | BestAt | Literal["eta"], ByForm] = 0
    """The learning rate of the biases; `eta` ties it to that of the first layer."""
    dropout: SearchedRate = 0
    """The probability of dropping each unit in an example; the others are scaled up to match."""
    natural: bool = False
    """Natural gradient: multiply each step by the inverse Fisher matrix of the first layer."""
    tasks: Tasks | None = None
    """Several teachers. Learning from one of them is called a task."""
    task: Task = 1
    """The task to train on, counted from 1; or each task's probability of supplying an example.
    Those may be schedules, which are rescaled to sum to 1, and `best_at` may stand for the list."""
    drift: NonNegative = 0
    """The teacher turns at random after each example; new and old have the overlap 1 - drift/N."""

    tokens: ClassVar[None] = None
    measure: ClassVar[Mapping[str, Function]] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check_vectors()
        combinations.check(self)
        return self.check_phases()

    @property
    def all_tasks(self) -> Tasks:
        return self.tasks or ONE_TASK

    @property
    def task_probabilities(self) -> tuple[float, ...]:
        """The probability that an example belongs to each task."""
        given: Any = unequal(self.all_tasks.count) if is_scheduled(self.task) else self.task
        if isinstance(given, tuple):
            return tuple(chance / sum(given) for chance in given)
        return tuple(float(n + 1 == self.task) for n in range(self.all_tasks.count))

    @property
    def components(self) -> tuple[Component, ...]:
        if not self.tasks:
            return super().components
        return tuple(Component(p, task) for task, p in enumerate(self.task_probabilities))

    @property
    def heads(self) -> int:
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
    def first_R(self) -> Rows:
        return tuple(self._by_task(row, 0) for row in super().first_R)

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
    def may_classify(self) -> bool:
        if self.cluster_labels:
            return set(self.cluster_labels) <= {-1, 1}
        teacher = self.target or self.teacher_activation
        return isinstance(teacher, Function) and (not teacher.formula or teacher.parsed.may_jump)

    @property
    def biased(self) -> bool:
        return bool(self.bias0 or self.teacher_bias or self.timeline.eta_bias)

    @property
    def has_closed_forms(self) -> bool:
        known = self.g.pair and self.same_units and self.loss == "square" and not self.biased
        tested = not self.test or self.tested.has_closed_forms
        return bool(known) and self.pairwise and not self.clustered and tested

    @property
    def pairwise(self) -> bool:
        squares = self.variance_time and self.timeline.eta_w  # Adam needs <(d loss/dw)^2>
        return self.linear_in_label and not (self.target or self.cluster_labels or squares)

    @property
    def linear_in_label(self) -> bool:
        return self.loss in ("square", "correlation") and self.plain_gradient

    @property
    def plain_gradient(self) -> bool:
        """Whether the theory averages w_i g'(x_i) d loss/d output; see `PLAIN_GRADIENT`."""
        return self.uses_only(PLAIN_GRADIENT) and self.optimiser_name != "sign"

    @property
    def local(self) -> bool:
        return self.eta == "local"

    @property
    def preconditioned(self) -> bool:
        return self.natural or self.local

    @property
    def optimiser_cost(self) -> int:
        preconditioned = any(stage.preconditioned for _, stage in self.stages)
        return preconditioned * (8 * self.K * (self.K + self.teachers)) ** 2
