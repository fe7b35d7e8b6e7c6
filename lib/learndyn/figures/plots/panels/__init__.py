"""One module for each kind of panel: ``tabulate`` gives its series, and ``draw`` plots them."""

import importlib
from types import ModuleType

from learndyn.figures.layout import Panel


def module_of(panel: Panel) -> ModuleType:
    """Import a panel's module by name, so that a figure's cache key covers only its own kinds."""
    return importlib.import_module(f"{__name__}.{panel.plot}")
