"""The options of a search for the optimal schedule, and its objective."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from learndyn.exceptions import Conflict, InputError, errors_under
from learndyn.models.base import NonNegative, OneOrMore, choose
from learndyn.models.functions import formula as formulas
from learndyn.models.functions.function import OneLine
from learndyn.models.options import Options
from learndyn.models.schedules.best_at import HIGHEST, LISTS, Highest, Horizon, Pieces

SearchedKey = Annotated[str, BeforeValidator(lambda key: choose("key", key, HIGHEST))]


class SearchOptions(Options):
    horizon: Horizon
    """The time at which the objective is minimised."""
    pieces: Pieces = 40
    """The number of equal intervals of time, on each of which the values are constant."""
    keys: Annotated[tuple[SearchedKey, ...], OneOrMore] = ("eta",)
    """The keys to optimise together: rates, decays, `dropout`, `task` or `mixture.weights`."""
    lowest: NonNegative | dict[SearchedKey, NonNegative] = 0.0
    """The smallest value allowed, for all keys or by key."""
    highest: Highest | dict[SearchedKey, Highest] | None = None
    """The largest value allowed: by default 10, or 0.9 for `dropout`, or 1 for a probability."""
    objective: OneLine = "E_g"
    """A formula of the quantities at the horizon."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.__dict__["keys"] = keys = tuple(key for key in HIGHEST if key in self.keys)
        for name in "lowest", "highest":
            for key in set(given) - {*keys} if isinstance(given := vars(self)[name], dict) else ():
                raise Conflict("is not one of the keys that are searched", name, key)
        lows, highs = zip(*map(self.bounds, keys), strict=True)
        for key, low, high in zip(keys, lows, highs, strict=True):
            if low >= high:
                raise Conflict(f"should be below highest, which is {high:g} for {key}", "lowest")
            if key == "dropout" and high >= 1:
                raise InputError("should be below 1 for dropout, or no unit is left", "highest")
        # One spelling for each search, so that equal searches share a cache key.
        usual = {"lowest": (0,) * len(keys), "highest": tuple(HIGHEST[key] for key in keys)}
        for name, values in ("lowest", lows), ("highest", highs):
            short = values[0] if len(set(values)) == 1 else dict(zip(keys, values, strict=True))
            default = type(self).model_fields[name].default
            self.__dict__[name] = default if values == usual[name] else short
        return self

    def bounds(self, key: str) -> tuple[float, float]:
        low, high = (e.get(key) if isinstance(e, dict) else e for e in (self.lowest, self.highest))
        return low or 0.0, min(high or HIGHEST[key], 1 if key in LISTS else 1e9)

    @property
    def gives(self) -> str:
        """The names of the result's single numbers."""
        own = ["E_g", *["objective"] * (self.objective != "E_g")]
        constants = [*(key for key in self.keys if key not in LISTS), *own]
        return " ".join([*own, *(f"constant_{name}" for name in constants)])

    def objective_in(self, names: tuple[str, ...]) -> formulas.Formula:
        """Return the objective as a formula of these quantities, or raise InputError."""
        with errors_under("objective"):
            return formulas.parse(self.objective, names)

    def objective_of(self, quantities: Mapping[Any, Any]) -> float:
        """Return the objective, given arrays by name whose first axis is that of a single time."""
        values = {}
        for name in formulas.mentioned(self.objective):
            array, *indices = re.findall(r"\w+", name)
            if array in quantities:
                values[name] = float(quantities[array][(0, *(int(i) - 1 for i in indices))])
        if self.objective in values:
            return values[self.objective]
        return self.objective_in(tuple(sorted(values))).value(values)
