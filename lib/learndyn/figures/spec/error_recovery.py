"""Finding all the errors in a file at once.

Parsing stops at the first error. So each error is repaired in a copy of the data, by its obvious
fix or else by removing the value, and the copy is parsed again. An error that could be just the
result of such a removal is repaired too, but not reported.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from learndyn.exceptions import Conflict, InputError, Key
from learndyn.models.base import Unknown

MAX_ERRORS = 60
PLACEHOLDERS = {"N": "1000", "stop": "1", "K": "2", "M": "2", "network": "committee"}
"""Values to insert for a missing required key, so that parsing can continue."""
GLOBAL_KEYS = {"model", "network", "analysis", "sweep"}
"""Removing a value under one of these keys can cause errors anywhere else in the file."""


class _Repaired:
    """A copy of a file's data with the repairs so far, which remembers the original keys."""

    def __init__(self, data: Any) -> None:
        self.data = copy.deepcopy(data)
        self._original_keys: dict[int, dict[Any, Any]] = {}
        self._edited: list[Any] = []  # keeps them alive, so that their ids are not reused

    def _walk(self, key: Key) -> tuple[list[tuple[Any, Any]], Key]:
        """Return each (container, index) along the path ``key``, and the path's missing end."""
        steps, node = [], self.data
        found: list[tuple[Any, int]]
        while key and isinstance(node, dict | list):
            joined = {".".join(map(str, key[:n])): n for n in range(2, len(key) + 1)}
            places = node if isinstance(node, dict) else range(len(node))
            found = [(p, n) for p, n in ({key[0]: 1} | joined).items() if p in places]
            if not found:
                break
            steps.append((node, found[0][0]))
            node, key = node[found[0][0]], key[found[0][1] :]
        return steps, key

    def _origins(self, container: Any) -> dict[Any, Any]:
        self._edited.append(container)
        return self._original_keys.setdefault(id(container), {})

    def as_written(self, key: Key) -> Key:
        steps, rest = self._walk(key)
        return (*(self._origins(node).get(place, place) for node, place in steps), *rest)

    def correct(self, error: InputError) -> bool:
        """Fix a misspelt name or add a missing `network`. Return whether either was possible."""
        cause, (steps, _) = error.cause, self._walk(error.key)
        if error.key == ("network",) and isinstance(error, Conflict):
            return self.supply(error.key)
        if not (isinstance(cause, Unknown) and cause.meant):
            return False
        for node, place in reversed(steps):
            parts = str(place).split(".")
            new = ".".join(cause.meant if part == cause.name else part for part in parts)
            if node[place] == cause.name:
                node[place] = cause.meant
                return True
            if cause.name in parts and isinstance(node, dict) and new not in node:
                node[new], origins = node.pop(place), self._origins(node)
                origins[new] = origins.get(place, place)
                return True
        return False

    def supply(self, key: Key) -> bool:
        steps, rest = self._walk(key)
        node = steps[-1][0][steps[-1][1]] if steps else self.data
        if not (rest and rest[-1] in PLACEHOLDERS and isinstance(node, dict)):
            return False
        for part in rest[:-1]:
            node = node.setdefault(part, {})
        node[rest[-1]] = PLACEHOLDERS[str(rest[-1])]
        return True

    def leave_out(self, key: Key) -> bool:
        steps, _ = self._walk(key)
        if not steps:
            return False
        node, place = steps[-1]
        origins = self._origins(node)
        del node[place]
        for later in range(place, len(node)) if isinstance(node, list) else ():
            origins[later] = origins.get(later + 1, later + 1)
        return True


def _may_follow_from(error: InputError, guess: Key) -> bool:
    """Tell whether an exception could be a side effect of the repair at the path ``guess``."""
    if guess[: len(error.key)] == error.key:
        return True
    if guess[4:5] == ("data",) and error.key[:4] == guess[:4]:
        return not error.invalid_alone  # without its data, the curve would need a theory and times
    words, guessed = (
        {word for part in key if isinstance(part, str) for word in part.split(".")}
        for key in (error.key, guess)
    )
    shared = words & guessed - {"panels", "curves"}
    related = shared or (guessed & GLOBAL_KEYS and "time" not in words)
    return bool(related) and not error.invalid_alone


def all_errors(data: Any, first: InputError, read: Callable[[Any], object]) -> Iterator[InputError]:
    """Yield the ``first`` error that ``read`` raised on the data, and all further ones."""
    repaired, error, guesses = _Repaired(data), first, list[Key]()
    for _ in range(MAX_ERRORS):
        written = error.at(*repaired.as_written(error.key))
        if not any(_may_follow_from(written, guess) for guess in guesses):
            yield written
        if not repaired.correct(error):
            lacking = isinstance(error, Conflict) and repaired.supply(error.key)
            if not (lacking or repaired.leave_out(error.key)):
                return
            guesses.append(written.key)
        try:
            read(repaired.data)
            return
        except InputError as following:
            error = following
