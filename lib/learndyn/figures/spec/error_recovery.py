"""Finding all of a file's mistakes at once.

Reading stops at the first. So each is mended in a copy of the data, by its obvious fix or else by
leaving the value out, and the copy is read again. What merely follows from leaving a value out is
mended too, but not reported.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from learndyn.exceptions import Conflict, InputError, Key
from learndyn.models.base import Unknown

ROUNDS = 60
STAND_INS = {"N": "1000", "stop": "1", "K": "2", "M": "2", "network": "committee"}
"""Values with which to read on where a required one is lacking."""
FAR_REACHING = {"model", "network", "analysis", "sweep"}
"""Without a value under one of these, a method or a quantity elsewhere may cease to apply."""


class _Draft:
    """A file's data as mended so far, which remembers where each part stood in the file."""

    def __init__(self, data: Any) -> None:
        self.data = copy.deepcopy(data)
        self._first: dict[int, dict[Any, Any]] = {}
        self._edited: list[Any] = []  # keeps the ids in use

    def _walk(self, key: Key) -> tuple[list[tuple[Any, Any]], Key]:
        """Return each container and place on the way to a key, and the part that is not there."""
        trail, node = [], self.data
        found: list[tuple[Any, int]]
        while key and isinstance(node, dict | list):
            joined = {".".join(map(str, key[:n])): n for n in range(2, len(key) + 1)}
            places = node if isinstance(node, dict) else range(len(node))
            found = [(p, n) for p, n in ({key[0]: 1} | joined).items() if p in places]
            if not found:
                break
            trail.append((node, found[0][0]))
            node, key = node[found[0][0]], key[found[0][1] :]
        return trail, key

    def _origins(self, container: Any) -> dict[Any, Any]:
        self._edited.append(container)
        return self._first.setdefault(id(container), {})

    def as_written(self, key: Key) -> Key:
        trail, rest = self._walk(key)
        return (*(self._origins(node).get(place, place) for node, place in trail), *rest)

    def correct(self, error: InputError) -> bool:
        """Make the obvious fix, if there is one."""
        cause, (trail, _) = error.cause, self._walk(error.key)
        if error.key == ("network",) and isinstance(error, Conflict):
            return self.supply(error.key)
        if not (isinstance(cause, Unknown) and cause.meant):
            return False
        for node, place in reversed(trail):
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
        trail, rest = self._walk(key)
        node = trail[-1][0][trail[-1][1]] if trail else self.data
        if not (rest and rest[-1] in STAND_INS and isinstance(node, dict)):
            return False
        for part in rest[:-1]:
            node = node.setdefault(part, {})
        node[rest[-1]] = STAND_INS[str(rest[-1])]
        return True

    def leave_out(self, key: Key) -> bool:
        trail, _ = self._walk(key)
        if not trail:
            return False
        node, place = trail[-1]
        origins = self._origins(node)
        del node[place]
        for later in range(place, len(node)) if isinstance(node, list) else ():
            origins[later] = origins.get(later + 1, later + 1)
        return True


def _follows(error: InputError, guess: Key) -> bool:
    """Tell whether an error may only be due to what was guessed for another key."""
    if guess[: len(error.key)] == error.key:
        return True
    if guess[4:5] == ("data",) and error.key[:4] == guess[:4]:
        return not error.invalid_alone  # without its data, the curve would need a theory and times
    words, guessed = (
        {word for part in key if isinstance(part, str) for word in part.split(".")}
        for key in (error.key, guess)
    )
    related = words & guessed - {"panels", "curves"} or (
        guessed & FAR_REACHING and "time" not in words
    )
    return bool(related) and not error.invalid_alone


def all_mistakes(
    data: Any, first: InputError, read: Callable[[Any], object]
) -> Iterator[InputError]:
    """Yield the error that reading some data gave, and those that lie behind it."""
    draft, error, guesses = _Draft(data), first, list[Key]()
    for _ in range(ROUNDS):
        written = error.at(*draft.as_written(error.key))
        if not any(_follows(written, guess) for guess in guesses):
            yield written
        if not draft.correct(error):
            lacking = isinstance(error, Conflict) and draft.supply(error.key)
            if not (lacking or draft.leave_out(error.key)):
                return
            guesses.append(written.key)
        try:
            read(draft.data)
            return
        except InputError as following:
            error = following
