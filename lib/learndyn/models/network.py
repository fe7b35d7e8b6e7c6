"""What every network's description has in common."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar, Self

from learndyn.models import phases as phasing
from learndyn.models.base import Frozen
from learndyn.models.spectrum import WHITE, Bands


class Model(Frozen):
    """A student, its teacher, its examples and its way of learning."""

    network: ClassVar[str]
    """Its name in figure files and in the catalogue."""


class Phased(Model):
    """A model with the key `phases`."""

    __slots__ = ("_stages",)  # unlike a private attribute, a slot is neither copied nor compared
    _turn: tuple[float, float] = (0.0, math.inf)

    @property
    def restricted(self) -> bool:
        """Whether the examples come from a fixed training set."""
        return self.__dict__["alpha"] < math.inf

    @property
    def bands(self) -> Bands:
        return WHITE

    @property
    def fraction(self) -> float:
        """The size of a batch over N, as N grows."""
        return 0.0

    def batch_size(self, N: int) -> int:
        return 1

    @property
    def optimiser_cost(self) -> int:
        """About how many operations an update takes, beyond those of plain descent."""
        return 0

    def uses_only(self, keys: Collection[str]) -> bool:
        """Tell whether all other top-level keys are at their defaults, as a fast path may need."""
        return all(key in keys for key in self.changed_keys())

    def changed_keys(self) -> Iterator[str]:
        """Yield the top-level keys, apart from `phases`, that are not at their defaults."""
        for key, field in type(self).model_fields.items():
            if key != "phases" and self.__dict__[key] != field.default:
                yield key

    def fixed(self, key: str) -> str | None:
        """Say why no phase can change a dotted key, or return None if one can."""
        raise NotImplementedError

    def can_change(self, key: str) -> bool:
        return not self.fixed(key)

    def followed_by(self, values: Mapping[str, Any]) -> Self:
        """Return the stage with these keys, which takes over this one's student."""
        return self.parse(values)

    @property
    def turn(self) -> tuple[float, float]:
        """Of a stage: the times between which it is in force."""
        return self._turn

    def check_phases(self) -> Self:
        """Refuse any phase that makes no valid model, and spell the others one way."""
        self.__dict__["phases"] = tuple(phase for phase, _ in phasing.unfolded(self))
        return self

    @property
    def stages(self) -> list[tuple[float, Self]]:
        """The model in force, without phases, after the time from which it is; the first is 0.

        A phase that changes nothing makes no stage.
        """
        if not self.__dict__["phases"]:
            return [(0.0, self)]
        if not hasattr(self, "_stages"):
            object.__setattr__(self, "_stages", self._find_stages())
        return list(self._stages)  # type: ignore[attr-defined]

    def _find_stages(self) -> list[tuple[float, Self]]:
        found = [(0.0, self.model_copy(update={"phases": ()}))]
        for phase, stage in phasing.unfolded(self):
            if stage.describe() != found[-1][1].describe():
                found.append((phase["from"], stage))
        ends = [*(since for since, _ in found[1:]), math.inf]
        for (since, stage), until in zip(found, ends, strict=True):
            stage._turn = since, until
        return found

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        """With phases: those of every stage, `phases`, and such as `phases.eta` for each change."""
        stages = [stage for _, stage in self.stages]
        found = [key for stage in stages for key in Frozen.keys_in_use(stage, within)]
        if len(stages) > 1:
            first, *later = (stage.describe() for stage in stages)
            changed = (name for each in later for name in first if each[name] != first[name])
            found += ["phases", *(f"phases.{name}" for name in changed)]
        yield from dict.fromkeys(found)
