"""Tracking the system fonts that a figure uses. Bundled fonts change only with matplotlib."""

import contextlib
import functools
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from learndyn.pipeline.tracking.reads import ABSENT
from learndyn.sources import digest

GENERIC_FAMILIES = ("serif", "sans-serif", "cursive", "fantasy", "monospace")
MATH_STYLES = ("rm", "it", "bf", "bfit", "cal", "sf", "tt")


@functools.cache
def refresh() -> None:
    """Update matplotlib's list of fonts, which it never rescans by itself."""
    manager = font_manager.fontManager
    manager.ttflist[:] = [font for font in manager.ttflist if os.path.isfile(font.fname)]
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # such as a bitmap font
            manager.addfont(file)
    # Among equal matches the first wins, so the order must not depend on when each was found.
    manager.ttflist.sort(key=lambda font: (not _is_bundled(font.fname), font.fname))


def _is_bundled(file: str) -> bool:
    return Path(file).is_relative_to(matplotlib.get_data_path())


def _files(family: str) -> set[str]:
    refresh()
    return {f.fname for f in font_manager.fontManager.ttflist if f.name.lower() == family.lower()}


def state(family: str) -> str:
    """Return a digest of the files of a font family, or `ABSENT` if it is not installed."""
    digests = sorted({digest(Path(file).read_bytes()) for file in _files(family)})
    return digest(" ".join(digests).encode()) if digests else ABSENT


def _settings(parameters: matplotlib.RcParams) -> dict[str, Any]:
    return {str(key): value for key, value in parameters.find_all("^(font|mathtext)").items()}


def _choices(figure: Figure) -> Iterator[list[str]]:
    """Yield each list of font families in use. matplotlib takes the first that is installed."""
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    fonts = [text.get_fontproperties() for text in texts]
    settings = _settings(matplotlib.rcParams)
    if any(font.get_math_fontfamily() == "custom" for font in fonts):
        fonts += [
            font_manager.FontProperties(settings[f"mathtext.{style}"]) for style in MATH_STYLES
        ]
    for family in {family for font in fonts if not font.get_file() for family in font.get_family()}:
        name = "sans-serif" if family.lower() in ("sans", "sans serif") else family.lower()
        yield list(settings[f"font.{name}"]) if name in GENERIC_FAMILIES else [family]


def used(figure: Figure) -> dict[str, str]:
    """Return a digest of each system font family that a figure needs. Warn if one is missing."""
    states, defaults = {}, _settings(matplotlib.rcParamsDefault)
    default_lists: list[list[str]] = [
        [],
        *(defaults[f"font.{generic}"] for generic in GENERIC_FAMILIES),
    ]
    for families in _choices(figure):
        for family in families:
            if not any(map(_is_bundled, _files(family))):
                states[f"font {family}"] = state(family)
            if _files(family):
                break
        if families not in default_lists and not _files(families[0]):
            cause = f"the font '{families[0]}' is not installed, so another is used"
            warnings.warn(f"{cause}. Install it and build again", stacklevel=2)
    return states


class _AsWarnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not record.getMessage().startswith("findfont: ") or "weight" in record.getMessage():
            warnings.warn(record.getMessage(), stacklevel=2)


@contextlib.contextmanager
def logged_as_warnings() -> Iterator[None]:
    """Turn matplotlib's log into warnings, except for the missing families that `used` reports."""
    logger, handler = logging.getLogger("matplotlib"), _AsWarnings(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
