"""The numbers that a search varies in each piece of a schedule, and the keys that they set."""

from typing import Any

import numpy as np

from learndyn.models.schedules.best_at import LISTS, entry_count
from learndyn.models.schedules.search import SearchOptions
from learndyn.numerics.arrays import Array


class Controls:
    """Each control lies between 0 and its entry of ``spans``.

    A rate is its lowest value plus its control. A list of n probabilities has n - 1 controls: each
    entry takes that fraction of what the earlier entries have left.
    """

    def __init__(self, model: Any, options: SearchOptions) -> None:
        self.keys, self._lowest, spans = list[str](), dict[str, float](), []
        for key in options.keys:
            (low, high), count = options.bounds(key), entry_count(model, key)
            self._lowest[key] = max(low, 1 - high) if count == 2 else low
            self.keys += [key] * max(count - 1, 1)
            spans += [1.0] * (count - 1) if key in LISTS else [high - low]
        self.spans = np.array(spans)

    def values(self, row: Any) -> dict[str, Any]:
        """Return the value of each key, given the controls of one piece."""
        found: dict[str, Any] = {}
        for key, low in self._lowest.items():
            own = [x for x, owner in zip(row, self.keys, strict=True) if owner == key]
            if key in LISTS:
                shares = np.cumprod(np.append(1, np.subtract(1, own))) * np.append(own, 1)
                found[key] = low + (1 - len(shares) * low) * shares
            else:
                found[key] = low + float(own[0])
        return found

    def schedules(self, rows: Array) -> dict[str, Array]:
        """Return the values of each key in all pieces, given the controls, (pieces, controls)."""
        values = list(map(self.values, rows))
        return {key: np.array([each[key] for each in values]) for key in self._lowest}

    @property
    def first(self) -> Array:
        """The controls from which the search for the best constants starts."""
        usual = [0.5 if key in LISTS else 0.1 * key.startswith("eta") for key in self.keys]
        return np.minimum(usual, self.spans)
