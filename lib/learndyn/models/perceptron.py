"""The perceptron."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from learndyn.exceptions import Conflict
from learndyn.models import batches
from learndyn.models.base import Frozen, NonNegative, Number, PositiveOrInf
from learndyn.models.batches import BatchForms, Order
from learndyn.models.network import Phased
from learndyn.models.phases import Phases
from learndyn.models.rule import SCALE_FREE, NamedRule, Rule
from learndyn.models.schedules.best_at import SearchedRate
from learndyn.models.schedules.forms import Timeline, as_schedule
from learndyn.models.teacher import REACH, Teacher


class Clusters(Frozen):
    """Inputs from two unit Gaussians, centred at +-`separation` times a unit vector C."""

    separation: Annotated[NonNegative, Field(le=100)]
    """The distance of each centre from the origin."""
    alignment: Annotated[Number, Field(ge=-1, le=1)]
    """The overlap of the teacher with the unit vector C that points to a cluster's centre."""

    @property
    def across(self) -> float:
        """The length of the part of the clusters' unit direction orthogonal to the teacher."""
        return math.sqrt((1 - self.alignment) * (1 + self.alignment))


NO_CLUSTERS = Clusters(separation=0, alignment=0)
PHASE_KEYS = "drift", "eta", "gamma", "rule", "teacher"
"""The model keys that a phase may change."""


class Perceptron(Phased):
    """A student J that learns input xi with label T by J <- (1 - gamma/N) J + (eta/N) f T xi."""

    network = "perceptron"

    rule: Rule = NamedRule(name="hebb")
    """The learning rule, which sets the factor f in each step."""
    alpha: PositiveOrInf = math.inf
    """The size of the training set over N; `inf` means a fresh example at every step."""
    eta: SearchedRate = 1
    """The learning rate."""
    gamma: SearchedRate = 0
    """The weight decay."""
    Q0: NonNegative = 1
    """The student's squared length at t = 0."""
    R0: Number = 0
    """The student's overlap with the teacher at t = 0."""
    normalise: bool = False
    """Rescale the student after each step, to keep Q = Q0."""
    order: Order = "random"
    """Draw from a fixed set with replacement (`random`), or in epochs, which each have a new order
    (`shuffle`) or all the same one (`cycle`)."""
    batch: BatchForms = 1
    """The number of examples in one update, which adds the sum of their steps; `full` is the whole
    training set."""
    teacher: Teacher = Teacher()
    """The teacher's label noise. Several kinds may be combined."""
    clusters: Clusters | None = None
    """Inputs in two clusters along a vector C. D = J.C starts as near to 0 as R0 allows."""
    drift: NonNegative = 0
    """The teacher turns at random after each example; new and old have the overlap 1 - drift/N."""
    phases: Phases = ()
    """Changes to model keys, each from the time `from` on, such as `{from: 10, rule: adatron}`."""

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if abs(self.R0) > math.sqrt(self.Q0) * (1 + 1e-12):
            cause = f"R0^2 cannot exceed Q0, but R0 = {self.R0:g} and Q0 = {self.Q0:g}"
            raise Conflict(cause, "R0")
        if self.teacher.changing and self.restricted:
            cause = "cannot change in time with a finite alpha, since the labels are drawn once"
            raise Conflict(cause, "teacher", "flip")
        shift = self.clusters.separation * self.clusters.alignment if self.clusters else 0
        if self.teacher.tau and abs(shift) > REACH - 9:
            cause = f"moves the teacher's field by {shift:g}, and with tau {REACH - 9} is the most"
            raise Conflict(cause, "clusters")
        if self.drift and self.restricted:
            raise Conflict("needs fresh examples, since a set's labels are drawn once", "drift")
        if self.drift and self.clusters:
            raise Conflict("cannot be combined with clusters, whose alignment is fixed", "drift")
        if self.drift and self.fraction:
            raise Conflict("cannot be combined with a batch fraction", "drift")
        batches.check(self)
        self._check_start()
        return self.check_phases()

    def _check_start(self) -> None:
        if self.Q0 == 0 and self.normalise:
            raise Conflict("a student of length 0 cannot be normalised", "Q0")
        if self.Q0 == 0 and self.rule.name in ("adatron", "cutoff"):
            raise Conflict(f"the rule '{self.rule.name}' never leaves J = 0; give Q0 > 0", "Q0")
        if self.option("overlap") == "sqrtQ" and self.Q0 >= 1:
            raise Conflict("must be below 1 for a rule that takes sqrt(Q) for rho", "Q0")
        if (
            self.option("overlap") == "known"
            and self.R0 <= 0
            and not (self.Q0 == 0 and self.matched)
        ):
            raise Conflict(
                "the optimal rule divides by rho, which would start at 0 or below. Give a positive "
                "R0, or Q0: 0 (with overlap: sqrtQ, unless the rule assumes the true noise level)",
                "R0",
            )

    def why_unchangeable(self, key: str) -> str | None:
        head = key.partition(".")[0]
        if head not in PHASE_KEYS:
            return f"it fixes the state or the inputs. A phase may change {', '.join(PHASE_KEYS)}"
        if head in ("teacher", "drift") and self.restricted:
            return "the labels of a restricted set are drawn once"
        return None

    def followed_by(self, values: Mapping[str, Any]) -> Any:
        later = _LaterStage.parse(values)
        if later.rho_from_Q and not self.rho_from_Q:
            cause = "cannot begin in a phase, since sqrt(Q) has not followed rho until then"
            raise Conflict(cause, "rule", "overlap")
        both_known = self.option("overlap") == later.option("overlap") == "known"
        return self.parse(values) if self.rho_from_Q and both_known else later

    def option(self, name: str) -> Any:
        """Return an option of the learning rule, or None if it has no such option."""
        return getattr(self.rule, name, None)

    @property
    def timeline(self) -> Timeline:
        """The rates and the output noise, through all phases."""
        if not self.phases:
            eta, gamma, flip = map(as_schedule, (self.eta, self.gamma, self.teacher.flip))
            return Timeline(eta, gamma, flip=flip).during(*self.interval)
        return self.whole_timeline

    @property
    def S0(self) -> float:
        """The length of the part of J orthogonal to the teacher at t = 0, sqrt(Q0 - R0^2)."""
        length = math.sqrt(self.Q0)
        return math.sqrt(max(length - abs(self.R0), 0) * (length + abs(self.R0)))

    @property
    def lean0(self) -> float:
        """At t = 0, the cosine between the parts of J and of the clusters' axis orthogonal to B."""
        if self.clusters is None or self.clusters.across * self.S0 == 0:
            return 0
        lean = -self.clusters.alignment * self.R0 / (self.clusters.across * self.S0)
        return max(-1, min(lean, 1))

    @property
    def adaptive(self) -> bool:
        """Whether the learning rule estimates the noise level as it learns."""
        return bool(self.option("adaptation_rate"))

    def assumed_flip(self, t: float) -> float:
        """Return the flip probability that the learning rule assumes, or its initial estimate."""
        assumed = self.option("assumed_flip")
        return self.teacher.flip_at(t) if assumed is None else assumed

    def keeps_estimate_of(self, before: "Perceptron") -> bool:
        """Tell whether this phase keeps the flip probability that the phase before estimated."""
        alike = self.option("assumed_flip") == before.option("assumed_flip")
        return self.adaptive and before.adaptive and alike

    @property
    def matched(self) -> bool:
        """Whether the learning rule assumes the teacher's true flip probability at all times."""
        return not self.adaptive and self.option("assumed_flip") in (None, self.teacher.flip)

    @property
    def rho_from_Q(self) -> bool:
        """Whether the learning rule uses sqrt(Q) in place of rho, as `optimal` must from J = 0."""
        return self.rule.name == "optimal" and (self.Q0 == 0 or self.option("overlap") == "sqrtQ")

    @property
    def is_hebbian(self) -> bool:
        """Whether the exact solution for the Hebb rule applies to the training set and its use."""
        plain = not (self.in_epochs or self.fraction or self.clusters or self.normalise)
        return self.rule.name == "hebb" and plain

    @property
    def scale_free(self) -> bool:
        """Whether the student's direction evolves independently of its length."""
        return self.rule.name in SCALE_FREE and not self.rho_from_Q


class _LaterStage(Perceptron):
    """The model of a later phase. It continues from a trained student, so it ignores Q0 and R0."""

    def _check_start(self) -> None:
        pass

    @property
    def rho_from_Q(self) -> bool:
        return self.option("overlap") == "sqrtQ"
