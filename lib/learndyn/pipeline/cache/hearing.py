"""Collecting a job's warnings for its record, so that caching cannot hide them."""

import contextlib
import warnings
from collections.abc import Iterator

OF_SOFTWARE = DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning
"""These, and the compiler's, say nothing of a result, and come only when code is first loaded."""


@contextlib.contextmanager
def heard() -> Iterator[list[str]]:
    """Yield a list that afterwards holds each warning once, as one line."""
    said: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", r"numpy\.\w+ size changed")
        yield said
    lines = {
        ("" if each.category is UserWarning else f"{each.category.__name__}: ")
        + " ".join(str(each.message).split())
        for each in caught
        if not issubclass(each.category, OF_SOFTWARE)
        and not each.category.__module__.startswith("numba")
    }
    said += sorted(lines)
