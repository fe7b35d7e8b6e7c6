"""The sections of a figure file (``model``, ``time``, ...), which panels and curves override."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import BeforeValidator

from learndyn.exceptions import InputError, Key
from learndyn.models.base import Frozen, OneOrMore
from learndyn.models.dotted import assign, of_phase
from learndyn.models.functions.formula import within
from learndyn.models.grid import RANGE_KEYS

SECTIONS = ("model", "time", "theory", "simulation", "analysis", "parameters", "experiment")
ALWAYS_ON = ("model", "time", "parameters")
"""The top-level keys that cannot be switched off with null."""
REPLACING_KEYS = {"analysis": "name", "experiment": "function"}
"""For these sections, the key that makes an override replace the inherited section entirely."""

Path = tuple[str, ...]
NameAlone = BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)
ValuesAlone = BeforeValidator(lambda v: {"values": v} if isinstance(v, list) else v)
Named = Annotated[dict[str, Any], NameAlone]


class Layer(Frozen):
    """The sections that a figure sets, and that a panel or a curve may override."""

    model: dict[str, Any] | None = None
    """The network's parameters."""
    time: Annotated[dict[str, Any] | None, ValuesAlone] = None
    """The times, in steps over N."""
    theory: dict[str, Any] | None = None
    """The options of `solve`. The theory is drawn unless this is `null`."""
    simulation: dict[str, Any] | None = None
    """The options of `simulate`. Nothing is simulated without it, or where it is `null`."""
    analysis: Named | None = None
    """An analysis to draw in place of the theory: its name, or `{name, ...}` with its options."""
    guides: Annotated[tuple[Named, ...], OneOrMore] | None = None
    """Thin lines: an analysis, `{name, label, ...}` with its options, or `{formula, label}`."""
    parameters: dict[str, Any] | None = None
    """Named numbers of your own, for formulas."""
    experiment: dict[str, Any] | None = None
    """Your own simulator, in place of ours: `{file, function, parameters}`."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Return the data with ``simulation.N: 5`` nested as ``simulation: {N: 5}``, and so on."""
        for key in sorted(values) if isinstance(values, Mapping) else ():
            section, dot, rest = key.partition(".")
            if dot and section in SECTIONS:
                inner = values.get(section, {})
                if not isinstance(inner, Mapping) or rest in inner:
                    raise InputError(f"conflicts with the {section} beside it", key)
                values = {**values, section: {**inner, rest: values[key]}}
                del values[key]
        return values

    def changes(self) -> Iterator[tuple[Path, Any, Key]]:
        """Yield (path of the setting, value, place in the file) for each override, parents first.

        The value is ``...`` for an empty section, such as ``simulation: {}``.
        """
        for section in SECTIONS:
            values = getattr(self, section)
            if section not in self.model_fields_set or (values is None and section in ALWAYS_ON):
                continue
            if values is None or REPLACING_KEYS.get(section) in values:
                yield (section,), values, (section,)
            elif not values:
                yield (section,), ..., (section,)
            else:
                for key in sorted(values):
                    yield (section, *key.split(".")), values[key], (section, key)
        if "guides" in self.model_fields_set:
            yield ("guides",), self.guides, ("guides",)


@dataclass(frozen=True)
class Sections:
    """The merged settings of figure, panel and curve. ``origins`` says where each was written."""

    values: Mapping[str, Any] = field(default_factory=lambda: {"model": {}, "theory": {}})
    origins: tuple[tuple[Key, Key], ...] = ()
    has_formulas: bool = False

    def __getitem__(self, section: str) -> Any:
        return self.values.get(section)

    def with_layer(self, layer: Layer, where: Key) -> "Sections":
        """Return a copy with the overrides of a figure, panel or curve applied."""
        sections = self
        if layer.experiment and self["simulation"] is None:
            sections = sections.set(("simulation",), {}, (*where, "simulation"))
        for path, value, key in layer.changes():
            if value is ...:  # an empty section switches it on, and changes nothing in it
                value = sections[path[0]] or {}
            elif path[0] == "time" and self["time"]:
                sections = sections._without_other_form_of_time(path[1], layer.time or {})
            sections = sections.set(path, value, (*where, *key))
        return sections

    def _without_other_form_of_time(self, key: str, kept: Mapping[str, Any]) -> "Sections":
        other = RANGE_KEYS if key == "values" else ("values",)
        time = {k: v for k, v in self["time"].items() if k not in other or k in kept}
        return replace(self, values={**self.values, "time": time})

    def set(self, path: Path, value: Any, where: Key) -> "Sections":
        """Return a copy with the value at ``path`` changed. ``where`` is its place in the file."""
        try:
            values = assign(self.values, path, value)
        except InputError as error:
            raise error.at(*where) from None
        place: Key = path
        if path[:2] == ("model", "phases") and path[2:]:
            number, key = of_phase(path[2:])
            place = (*path[:2], number, *[key] * bool(key))
        found = self.has_formulas or within(value) or "formula" in path
        return Sections(values, (*self.origins, (place, where)), found)

    @contextmanager
    def locate_errors(self, *section: str | int, otherwise: Key = ()) -> Iterator[None]:
        """Point any `InputError` of the block to the place in the file that set the bad value."""
        try:
            yield
        except InputError as error:
            wanted = (*section, *error.key)
            for path, where in reversed(self.origins):
                shared = min(len(path), len(wanted))
                if path[:shared] == wanted[:shared] and len(wanted) > 1:
                    raise error.at(*where, *wanted[shared:]) from None
            raise error.under(*otherwise, *section) from None
