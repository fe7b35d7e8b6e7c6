"""The keys and properties that a `Committee` and a `Learner` share."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from learndyn.exceptions import Conflict, errors_under
from learndyn.models import batches, input_checks, phases
from learndyn.models import optimiser as optimisers
from learndyn.models.base import (
    AnyCase,
    ByForm,
    Count,
    NonNegative,
    Number,
    PositiveOrInf,
)
from learndyn.models.batches import BatchForms, Order
from learndyn.models.dataset import Dataset
from learndyn.models.dotted import RATES
from learndyn.models.layers import Target
from learndyn.models.limits import MOST_UNITS
from learndyn.models.matrices import Matrix, Rows, Vector, check_overlaps, plain, shortest, spread
from learndyn.models.mixture import Component, Mixture
from learndyn.models.network import Phased
from learndyn.models.optimiser import OptimiserForms
from learndyn.models.phases import Phases
from learndyn.models.schedules.best_at import BestAt, SearchedRate, value_at
from learndyn.models.schedules.forms import RateForms, Timeline, as_schedule
from learndyn.models.schedules.shares import Shares, is_scheduled
from learndyn.models.spectrum import WHITE, Bands, Spectrum

UnitCount = Annotated[Count, Field(le=MOST_UNITS)]

SHAPES = {"Q0": "KK", "R0": "KM", "T": "MM", "spikes": "M"}
PHASE_KEYS = frozenset(
    {"eta", "gamma", "eta_w", "gamma_w", "label_noise", "loss", "spectrum.values"}
    | {"mixture.weights", "mixture.deviations", "mixture.labels"}
)


class FieldModel(Phased):
    """A model whose loss reads an input through its fields along K trained and M fixed vectors."""

    __slots__ = ("_by_descent", "_tested")
    shapes: ClassVar[Mapping[str, str]] = SHAPES
    """The sizes of each key that takes a vector or a matrix."""
    phase_keys: ClassVar[frozenset[str]] = PHASE_KEYS
    """The model keys that a phase may change."""

    K: UnitCount
    """The number of trained vectors J, the student's units; required unless other keys imply it."""
    M: UnitCount
    """The number of fixed vectors B, the teacher's units; required unless other keys imply it."""
    alpha: PositiveOrInf = math.inf
    """The training set's size over N; `inf` means a fresh example at every step."""
    target: Target | None = None
    """The label before noise, as your function of the fields y of the fixed vectors."""
    label_noise: NonNegative = 0
    """The standard deviation of the Gaussian noise added to the label."""
    T: Matrix = 1
    """The overlaps of the fixed vectors, M x M; a number means a multiple of the identity."""
    Q0: Matrix = 0.5
    """The overlaps of the trained vectors at t = 0, K x K; a number sets the diagonal."""
    R0: Matrix = 0
    """The overlaps of trained and fixed vectors at t = 0, K x M; a number sets every entry."""
    perturbation: Number = 0
    """Added to the diagonal of R0, to break the symmetry that holds units on the plateau."""
    start: Annotated[Literal["exact", "random"], AnyCase] = "exact"
    """`exact` starts from Q0 and R0; `random` draws independent units of mean square length Q0."""
    eta: SearchedRate = 1
    """The learning rate of the vectors J."""
    eta_w: Annotated[RateForms | BestAt | Literal["eta"], ByForm] = 0
    """The learning rate of the weights w; `eta` ties it to that of J."""
    gamma: SearchedRate = 0
    """The weight decay of the vectors J."""
    gamma_w: SearchedRate = 0
    """The decay of the weights w."""
    optimiser: OptimiserForms = "sgd"
    """`sgd`, `momentum`, `adam` or `sign`. It acts on all trained parameters, but not on decay."""
    normalise: bool = False
    """Spherical descent: rescale each J_i to its initial length after every update."""
    order: Order = "random"
    """Draw from a fixed set with replacement (`random`), or in epochs, which each have a new order
    (`shuffle`) or all the same one (`cycle`)."""
    batch: BatchForms = 1
    """The number of examples in one update, which adds the sum of their steps; `full` is the whole
    training set."""
    spectrum: Spectrum | None = None
    """The covariance of the inputs; by default they are white."""
    mixture: Mixture | None = None
    """Inputs in Gaussian clusters, whose means lie in the span of the fixed vectors."""
    spikes: Vector = 0
    """M numbers omega_n: the covariance of the inputs gains omega_n B_n B_n^T."""
    dataset: Dataset | None = None
    """Inputs from the rows of a file. The theory is that of the equivalent Gaussian mixture."""
    phases: Phases = ()
    """Changes to model keys, each from the time `from` on, such as `{from: 100, eta: 0.1}`."""
    test: dict[str, Any] | None = None
    """Keys that a phase may change. All errors but E_tr are measured with these values."""

    if TYPE_CHECKING:  # keys of one network, which have constant values in the other

        @property
        def drift(self) -> float: ...
        @property
        def eta_bias(self) -> Any: ...
        @property
        def dropout(self) -> Any: ...
        @property
        def bias0(self) -> float | tuple[float, ...]: ...
        @property
        def tasks(self) -> Any: ...
        @property
        def tokens(self) -> Any: ...
        @property
        def loss(self) -> Any: ...
        @property
        def measure(self) -> Mapping[str, Any]: ...

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Return the input with any missing K and M inferred from the sizes of other keys."""
        if not isinstance(values, Mapping):
            return values
        values = {k: item for k, item in values.items() if item is not None or k not in ("K", "M")}
        if values.get("dataset") is not None:
            with errors_under("dataset"):
                values["dataset"] = Dataset.parse(values["dataset"])
            if values["dataset"].classes:
                values.setdefault("M", len(values["dataset"].classes))
        for name, sizes in cls.shapes.items():
            item = plain(values.get(name))
            for size in sizes:
                if isinstance(item, list) and item:
                    values.setdefault(size, len(item))
                    item = item[0]
        if values.get("mixture") is not None:
            with errors_under("mixture"):
                values["mixture"] = Mixture.parse(values["mixture"])
            values.setdefault("M", len(values["mixture"].rows(0, 1)[0]))
        return values

    def replace(self, **keys: Any) -> Self:
        """Return a copy with other values for some keys, which may be dotted, and check it.

        For example, ``model.replace(eta=0.5)`` or ``model.replace(**{"dataset.holdout": 0.2})``.
        """
        reads_again = any(key.startswith("dataset.") for key in keys)
        return super().replace(**keys, **{"dataset.contents": None} if reads_again else {})

    def check_vectors(self) -> None:
        """Check the sizes of the keys, the inputs and the start; put the keys in canonical form."""
        for name, sizes in self.shapes.items():
            self._check_shape(name, sizes)
            # One spelling for each model, so that equal models share a cache key.
            self.__dict__[name] = shortest(getattr(self, name), diagonal=name in ("Q0", "T"))
        batches.check(self)
        input_checks.check(self)
        optimisers.check(self)
        if self.start == "random":
            self._check_random_start()
        check_overlaps(
            spread(self.T, self.M, self.M, diagonal=True),
            self.first_Q,
            [row[: self.M] for row in self.first_R],
            blame="perturbation" if self.perturbation and self.R0 == 0 else "R0",
        )
        if self.normalise and min(row[i] for i, row in enumerate(self.first_Q)) <= 0:
            raise Conflict("a unit of length 0 cannot be normalised", "Q0")

    def check_phases(self) -> Self:
        self.__dict__["test"] = self.test or None
        if self.test:
            self.__dict__["test"], tested = phases.for_test(self)
            object.__setattr__(self, "_tested", tested)
        return super().check_phases()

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

    def why_unchangeable(self, key: str) -> str | None:
        head = key.partition(".")[0]
        if self.restricted and head in ("v", "label_noise", "mixture", "spectrum"):
            return "the examples of a restricted set, and their labels, are drawn once"
        if self.dataset and head in ("v", "label_noise", "mixture", "spectrum"):
            return "the rows of a data set, and their labels, are fixed"
        if {key, head, ".".join(key.split(".")[:2])} & self.phase_keys:
            return None
        listed = ", ".join(sorted(self.phase_keys))
        return f"it fixes the state or the network. A phase may change {listed}"

    def followed_by(self, values: Mapping[str, Any]) -> Self:
        later = self.parse(values)
        if later.spectrum and len(later.bands.values) != (count := len(self.bands.values)):
            cause = f"should keep the number of bands, which is {count}: it fixes the state"
            raise Conflict(cause, "spectrum", "values")
        return later

    @property
    def tested(self) -> Self:
        """The model with the keys of `test` in force, by which the errors are measured."""
        if self.test and not hasattr(self, "_tested"):
            object.__setattr__(self, "_tested", phases.for_test(self)[1])
        return getattr(self, "_tested", self)

    @property
    def variants(self) -> list[Self]:
        """The models of all phases of training, and those by which their errors are measured."""
        stages = [stage for _, stage in self.stages]
        return stages + [stage.tested for stage in stages if stage.test]

    @property
    def token_count(self) -> int:
        return self.tokens.count if self.tokens else 1

    @property
    def class_means(self) -> bool:
        """Whether the fixed vectors are the means of a data set's classes."""
        return bool(self.dataset and self.dataset.classes)

    @property
    def clustered(self) -> bool:
        return bool(self.mixture) or self.class_means

    @property
    def components(self) -> tuple[Component, ...]:
        """The Gaussian components of the inputs."""
        if self.mixture:
            return self.mixture.components(self.token_count)
        return self.dataset.components if self.dataset and self.class_means else (Component(1.0),)

    @property
    def cluster_labels(self) -> tuple[float, ...]:
        """The label of each cluster; empty if the teacher gives the labels."""
        return tuple(each.label for each in self.components if each.label is not None)

    @property
    def bands(self) -> Bands:
        described = self.spectrum or self.dataset
        return described.bands if described else WHITE

    @property
    def teachers(self) -> int:
        """The number of fixed vectors."""
        return self.M

    @property
    def task_overlaps(self) -> Rows:
        """The overlaps T of the M fixed vectors that one example's label may read."""
        if self.dataset and self.class_means:
            means = self.dataset.rows().means
            return tuple(map(tuple, (means @ means.T).tolist()))
        return spread(self.T, self.M, self.M, diagonal=True)

    @property
    def teacher_overlaps(self) -> Rows:
        """The overlaps T of all fixed vectors, (teachers, teachers)."""
        return self.task_overlaps

    @property
    def first_Q(self) -> Rows:
        return spread(self.Q0, self.K, self.K, diagonal=True)

    @property
    def first_R(self) -> Rows:
        """R at t = 0, (K, teachers), including the perturbation."""
        return tuple(
            tuple(x + self.perturbation * (i == n) for n, x in enumerate(row))
            for i, row in enumerate(spread(self.R0, self.K, self.M, diagonal=False))
        )

    @property
    def first_w(self) -> tuple[float, ...]:
        raise NotImplementedError

    @property
    def may_classify(self) -> bool:
        """Whether the labels may be classes. For a user's function, only running it can tell."""
        raise NotImplementedError

    @property
    def heads(self) -> int:
        """The number of sets of weights w."""
        return 1

    @property
    def separate_heads(self) -> bool:
        """Whether each task has its own weights w."""
        return False

    @property
    def biased(self) -> bool:
        """Whether a bias is set or trained."""
        return False

    @property
    def has_closed_forms(self) -> bool:
        """Whether the averages over an example have closed forms."""
        return False

    @property
    def pairwise(self) -> bool:
        """Whether the averages over an example reduce to integrals over two fields at a time."""
        return False

    @property
    def linear_in_label(self) -> bool:
        """Whether the gradient is known to be a linear function of the label."""
        return False

    @property
    def local(self) -> bool:
        """Whether eta is the locally optimal rate."""
        return False

    @property
    def preconditioned(self) -> bool:
        """Whether the step is scaled using the overlaps, by `natural` or by `eta: local`."""
        return False

    @property
    def timeline(self) -> Timeline:
        """The schedules, ignoring `phases`. `eta: local` appears as 1, which `LocalRate` scales."""
        eta = 1.0 if isinstance(self.eta, str) else self.eta
        rates = (eta if isinstance(rate := getattr(self, key), str) else rate for key in RATES)
        timeline = Timeline(*map(as_schedule, rates))
        if isinstance(given := value_at(self, self.shares_key), tuple) and is_scheduled(given):
            shares = Shares(tuple(map(as_schedule, given)), self.shares_key)
            timeline = timeline._replace(shares=shares)
        return timeline.during(*self.interval)

    @property
    def shares_key(self) -> str:
        """The key that sets the probabilities of the components."""
        return "task" if self.tasks else "mixture.weights"

    def probabilities(self, t: Any) -> Any:
        """Return the components' probabilities at an array of times, along a last axis."""
        if isinstance(shares := self.timeline.shares, Shares):
            return shares.probabilities(t)
        return 0 * t[..., None] + [each.probability for each in self.components]

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield from super().keys_in_use(within)
        if any(is_scheduled(value_at(stage, self.shares_key)) for _, stage in self.stages):
            yield f"{self.shares_key}(t)"

    @property
    def optimiser_name(self) -> str:
        return getattr(self.optimiser, "name", "sgd")

    @property
    def momentum_time(self) -> float:
        return getattr(self.optimiser, "momentum_time", None) or 0.0

    @property
    def variance_time(self) -> float:
        return getattr(self.optimiser, "variance_time", None) or 0.0

    @property
    def mask_count(self) -> int:
        """The number of masks of dropout over which the theory averages."""
        if self.dropout == 0:
            return 1
        return min(2**self.K, 2 * self.K**2 + 1) if self.linear_in_label else 2**self.K

    @property
    def by_descent(self) -> Self:
        """The model without its optimiser, which has the same errors and simpler averages."""
        if self.optimiser != "sgd" and not hasattr(self, "_by_descent"):
            object.__setattr__(self, "_by_descent", self.replace(optimiser="sgd"))
        return getattr(self, "_by_descent", self)

    @property
    def trains_w(self) -> bool:
        """Whether the weights w change."""
        return bool(self.timeline.eta_w or self.timeline.gamma_w)
