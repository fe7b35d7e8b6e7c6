"""The base classes of models, and splitting a model into one for each phase of training."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar, Self

from learndyn.models import phases as phasing
from learndyn.models.base import Frozen
from learndyn.models.schedules.forms import Timeline
from learndyn.models.spectrum import WHITE, Bands


class Model(Frozen):
    """The base class of models: a student, its teacher, its examples and how it learns."""

    network: ClassVar[str]
    """The value of `network` in a figure file, and the name in the table of methods."""


class Phased(Model):
    """A model with the key `phases`. A stage is the model that applies in one phase of training."""

    __slots__ = ("_stages",)  # unlike a private attribute, a slot is neither copied nor compared
    _interval: tuple[float, float] = (0.0, math.inf)

    @property
    def restricted(self) -> bool:
        """Whether the examples come from a fixed training set."""
        return self.__dict__["alpha"] < math.inf

    @property
    def bands(self) -> Bands:
        return WHITE

    @property
    def token_count(self) -> int:
        """The number of inputs in one example."""
        return 1

    @property
    def fraction(self) -> float:
        """The batch size divided by N, in the limit of large N."""
        batch = self.__dict__["batch"]
        return self.__dict__["alpha"] if batch == "full" else getattr(batch, "fraction", 0.0)

    def batch_size(self, N: int) -> int:
        return round(self.fraction * N) if self.fraction else self.__dict__["batch"]

    @property
    def in_epochs(self) -> bool:
        """Whether every example of a fixed set is used once before any is used again."""
        return self.__dict__["order"] != "random" or self.__dict__["batch"] == "full"

    @property
    def momentum_time(self) -> float:
        """The time over which the optimiser averages the gradient; 0 if it does not."""
        return 0.0

    @property
    def variance_time(self) -> float:
        """The same for the squared gradient."""
        return 0.0

    @property
    def optimiser_cost(self) -> int:
        """About how many operations an update takes, beyond those of plain descent."""
        return 0

    def uses_only(self, keys: Collection[str]) -> bool:
        """Tell whether every top-level key outside ``keys``, except `phases`, has its default."""
        return all(key in keys for key in self.changed_keys())

    def changed_keys(self) -> Iterator[str]:
        """Yield the top-level keys, apart from `phases`, that are not at their defaults."""
        for key, field in type(self).model_fields.items():
            if key != "phases" and self.__dict__[key] != field.default:
                yield key

    def why_unchangeable(self, key: str) -> str | None:
        """Return the reason why no phase may change this dotted key, or None if a phase may."""
        raise NotImplementedError

    def followed_by(self, values: Mapping[str, Any]) -> Self:
        """Return the next phase's model, parsed from ``values``; raise if it cannot follow this."""
        return self.parse(values)

    @property
    def interval(self) -> tuple[float, float]:
        """The start and end times of the phase in which this model applies; by default (0, inf)."""
        return self._interval

    def check_phases(self) -> Self:
        """Check that every phase gives a valid model, and put the phases in canonical form."""
        self.__dict__["phases"] = tuple(phase for phase, _ in phasing.unfolded(self))
        return self

    @property
    def stages(self) -> list[tuple[float, Self]]:
        """The start time and the model of each phase of training, the first from t = 0.

        These models have no `phases` of their own. A phase that changes nothing is left out.
        """
        if not self.__dict__["phases"]:
            return [(0.0, self)]
        if not hasattr(self, "_stages"):
            object.__setattr__(self, "_stages", self._find_stages())
        return list(self._stages)  # type: ignore[attr-defined]

    @property
    def whole_timeline(self) -> Timeline:
        """The schedules through all phases of training."""
        stages: Any = self.stages
        return Timeline.joined([(since, stage.timeline) for since, stage in stages])

    def _find_stages(self) -> list[tuple[float, Self]]:
        found = [(0.0, self.model_copy(update={"phases": ()}))]
        for phase, stage in phasing.unfolded(self):
            if stage.describe() != found[-1][1].describe():
                found.append((phase["from"], stage))
        ends = [*(since for since, _ in found[1:]), math.inf]
        for (since, stage), until in zip(found, ends, strict=True):
            stage._interval = since, until
        return found

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        """Yield the non-default model keys of all phases, and `phases.KEY` if a KEY changes."""
        stages = [stage for _, stage in self.stages]
        found = [key for stage in stages for key in Frozen.keys_in_use(stage, within)]
        if len(stages) > 1:
            first, *later = (stage.describe() for stage in stages)
            changed = (name for each in later for name in first if each[name] != first[name])
            found += ["phases", *(f"phases.{name}" for name in changed)]
        yield from dict.fromkeys(found)
