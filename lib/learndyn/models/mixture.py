"""Inputs that fall into clusters, and examples that consist of several inputs (tokens)."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import Count, Frozen, Listed, Numbers, OneOrMore
from learndyn.models.matrices import Entry, Matrix, Rows, Vector, entries, plain, shortest
from learndyn.models.schedules.best_at import BestAt
from learndyn.models.schedules.forms import Rate
from learndyn.models.schedules.shares import MOST_SCHEDULED, is_scheduled, unequal
from learndyn.models.tasks import form_of

MAX_CLUSTERS, MAX_TOKENS = 10_000, 64


class Component(NamedTuple):
    """One Gaussian part of the inputs' distribution: a cluster, a task, or all the inputs."""

    probability: float
    """If it follows a schedule, only a stand-in: see `FieldModel.probabilities`."""
    task: int = 0
    """Counted from 0. It selects the teacher, and the output weights if each task has its own."""
    scale: float = 1.0
    """The factor on the standard deviation of the inputs."""
    means: Rows = ()
    """For each token, the mean's coefficients on the fixed vectors. Empty if the mean is 0."""
    label: float | None = None
    """None if the teacher gives the label."""


def _as_row(value: Any) -> Any:
    if not isinstance(value := plain(value), list) or not value:
        raise InputError("should be a list of M numbers, as in means: [[2, 0], [-2, 0]]")
    return value


Mean = Annotated[
    Annotated[tuple[Entry, ...], Tag("<row>")]
    | Annotated[tuple[tuple[Entry, ...], ...], Tag("<rows>")],
    Discriminator(lambda mean: "<rows>" if isinstance(mean[0], list | tuple) else "<row>"),
    BeforeValidator(_as_row),
]


Weights = Annotated[
    Annotated[tuple[Rate, ...], OneOrMore, Tag("<all>")] | Annotated[BestAt, Tag("<best>")],
    Discriminator(lambda weights: form_of(weights).replace("one", "all")),
]


class Mixture(Frozen):
    """Gaussian clusters. An input of cluster c is mu_c + s_c z, where z is the usual input."""

    means: Annotated[tuple[Mean, ...], Field(min_length=1, max_length=MAX_CLUSTERS), Listed]
    """A row of M numbers for each cluster: mu_c = sum_n `means[c][n]` B_n. With `tokens`, a cluster
    may have a list of rows, one for each token."""
    weights: Weights | None = None
    """The probability of each cluster, rescaled to sum to 1; by default equal. Each may be a
    schedule, and `best_at` may stand for the list."""
    deviations: Vector = 1
    """The factor s_c of each cluster; a number sets them all."""
    labels: Numbers | None = None
    """The label of each cluster; by default the teacher labels each input."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in "weights", "deviations", "labels":
            given = getattr(self, key)
            if isinstance(given, tuple) and len(given) != len(self.means):
                raise Conflict(f"has {len(given)} entries for {len(self.means)} means", key)
        if is_scheduled(self.weights) and len(self.means) > MOST_SCHEDULED:
            raise Conflict(f"can change in time for {MOST_SCHEDULED} clusters at most", "weights")
        if isinstance(self.weights, tuple) and not any(self.weights):
            raise InputError("should not all be 0", "weights")
        if min(entries(self.deviations, 1)) <= 0:
            raise InputError("should be greater than 0", "deviations")
        self.__dict__["deviations"] = shortest(self.deviations, diagonal=False)
        return self

    def rows(self, cluster: int, tokens: int) -> Rows:
        """Return a cluster's mean as one row for each token."""
        mean: Any = self.means[cluster]
        return mean if isinstance(mean[0], tuple) else (mean,) * tokens

    def check_means(self, M: int, tokens: int) -> None:
        for cluster in range(len(self.means)):
            rows = self.rows(cluster, tokens)
            if len(rows) != tokens:
                cause = (
                    f"has {len(rows)} rows, but an example has {tokens} token{'s' * (tokens > 1)}"
                )
                raise Conflict(cause, "mixture", "means", cluster)
            for row in (row for row in rows if len(row) != M):
                cause = f"should have M = {M} numbers, one for each fixed vector, not {len(row)}"
                raise Conflict(cause, "mixture", "means", cluster)

    def components(self, tokens: int) -> tuple[Component, ...]:
        count = len(self.means)
        weights: Any = unequal(count) if is_scheduled(self.weights) else self.weights
        weights, scales = weights or (1.0,) * count, entries(self.deviations, count)
        labels, total = self.labels or (None,) * count, sum(weights)
        return tuple(
            Component(weights[c] / total, 0, scales[c], self.rows(c, tokens), labels[c])
            for c in range(count)
        )


class Tokens(Frozen):
    """An example of several inputs, such as the patches of an image or the words of a sentence."""

    count: Annotated[Count, Field(le=MAX_TOKENS)]
    """The number L of inputs in an example."""
    correlation: Matrix = 0
    """The correlation of the same component in two tokens: one number for all pairs, or L x L."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        import numpy as np

        kappa, L = np.array(self.kappa), self.count
        if kappa.shape != (L, L):
            cause = "should have the size count x count = {0} x {0}, not {1} x {2}"
            raise Conflict(cause.format(L, *kappa.shape), "correlation")
        if np.abs(kappa - kappa.T).max() > 1e-12 or np.abs(kappa.diagonal() - 1).max() > 1e-12:
            raise InputError("should be symmetric, with 1 on the diagonal", "correlation")
        if (least := np.linalg.eigvalsh(kappa)[0]) < 1e-9:
            cause = f"no {L} distinct tokens have it: the matrix has the eigenvalue {least:.3g}"
            raise Conflict(cause, "correlation")
        return self

    @property
    def kappa(self) -> Rows:
        """The L x L matrix of correlations."""
        if isinstance(self.correlation, tuple):
            return self.correlation
        tokens = range(self.count)
        return tuple(tuple(1.0 if a == b else self.correlation for b in tokens) for a in tokens)
