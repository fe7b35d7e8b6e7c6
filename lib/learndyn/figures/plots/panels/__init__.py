"""One module for each kind of panel: ``tabulate`` returns its series, and ``draw`` plots them."""

import importlib
from types import ModuleType

from learndyn.figures.layout import Panel


def module_of(panel: Panel) -> ModuleType:
    """Import and return the module of a panel's kind. Unused kinds stay out of the cache key."""
    return importlib.import_module(f"{__name__}.{panel.plot}")
