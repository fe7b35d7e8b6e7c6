"""A panel that the user's own function draws."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from learndyn.exceptions import InputError, Key
from learndyn.models.base import Frozen
from learndyn.models.rule import Inputs, arguments_of
from learndyn.pipeline.experiment import Experiment, Order
from learndyn.pipeline.panelspec import CurveSpec, Names, PanelSpec, shown


class OwnPlot(Frozen):
    """The user's function of `(axes, curves)`."""

    file: str
    """The Python file that defines it, from the project's root."""
    function: str
    """Its name in that file."""
    inputs: Inputs = ()
    """Files or folders that it reads in a way that [cannot be observed](cache.md#your-own-code)."""

    @field_validator("file")
    @classmethod
    def _spell_one_way(cls, file: str) -> str:
        return Path(file).as_posix()

    @model_validator(mode="after")
    def _check_arguments(self) -> Self:
        arguments = arguments_of(Path(self.file), self.function)
        if not sum(arguments.values()) <= 2 <= len(arguments):
            cause = f"should take (axes, curves), but takes ({', '.join(arguments)})"
            raise InputError(cause, "function")
        return self


class OwnPanel(PanelSpec):
    """With `plot: {file, function}`, your own function draws the runs of a `curves` panel."""

    plot: OwnPlot  # type: ignore[assignment]
    """Your function."""
    show: Names = ("E_g",)
    """The quantities, against time, that go into the CSV."""

    def orders(self, experiment: Experiment, curve: CurveSpec) -> list[Order]:
        return experiment.line() + experiment.markers() + experiment.guides()

    def views(self, curves: Sequence[Sequence[Order]], where: Key) -> list[dict[str, Any]]:
        show = shown(self.show, curves, *where, "show")
        return [{"show": show, "difference": False, **self.plot.describe()}]


PANEL = OwnPanel
