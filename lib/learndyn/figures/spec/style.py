"""Reading and checking the matplotlib style sheet, ignoring its comments and order."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from learndyn import sources
from learndyn.exceptions import InputError, collect_errors
from learndyn.models.base import unknown

_BEFORE_COMMENT = re.compile(r'(?:[^#"]|"[^"]*(?:"|$))*')


def read_style(path: Path) -> dict[str, str]:
    """Return the settings of a matplotlib style sheet as text, without importing matplotlib."""
    try:
        lines = sources.read(path).decode("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read as UTF-8 text: {error}") from None
    settings, errors = dict[str, str](), []
    for number, line in enumerate(lines, start=1):
        key, colon, value = map(str.strip, _BEFORE_COMMENT.findall(line)[0].partition(":"))
        if key in settings or (key and not colon):
            cause = "repeated key" if colon else "should be 'key: value'"
            errors.append(f"{path}, line {number}: {key}: {cause}")
        elif key:
            settings[key] = value[1:-1] if value.startswith('"') and value.endswith('"') else value
    if errors:
        raise InputError("\n".join(errors))
    return settings


@contextlib.contextmanager
def any_backend() -> Iterator[None]:
    """Let matplotlib be imported even if MPLBACKEND names one that only a notebook has."""
    hidden = {name: os.environ.pop(name) for name in ["MPLBACKEND"] if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def check_style(path: Path, settings: dict[str, str]) -> None:
    """Have matplotlib check the settings. This is slow, so it is done only before drawing."""
    with any_backend():
        import matplotlib

    checked = matplotlib.RcParams()

    def check(key: str, value: str) -> None:
        if key not in checked.validate:
            cause = unknown("key", key, checked.validate).partition(" Known:")[0]
            raise InputError(f"{path}: {cause}")
        if key == "text.usetex" and value.lower() != "false":
            raise InputError(f"{path}: {key}: LaTeX is never run; labels take $math$ without it")
        try:
            checked[key] = value  # type: ignore[index]
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None

    collect_errors(functools.partial(check, *each) for each in settings.items())
