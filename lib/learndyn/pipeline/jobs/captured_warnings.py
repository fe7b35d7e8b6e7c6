"""Collecting a job's warnings for its record, so that caching cannot hide them."""

import contextlib
import warnings
from collections.abc import Iterator

IGNORED_CATEGORIES = DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning
"""These warnings, and numba's, are not about a result, and appear only on a first import."""


@contextlib.contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """Yield a list that, on exit, holds each distinct warning as one line."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", r"numpy\.\w+ size changed")
        yield messages
    lines = {
        ("" if warning.category is UserWarning else f"{warning.category.__name__}: ")
        + " ".join(str(warning.message).split())
        for warning in caught
        if not issubclass(warning.category, IGNORED_CATEGORIES)
        and not warning.category.__module__.startswith("numba")
    }
    messages += sorted(lines)
