"""Copy a cached plot to figures/, with those of its EPS and TIFF that are there already.

Arguments: NAME KEY [EXTENSION], where an extension asks for that EPS or TIFF alone.
"""

import sys

from learndyn.notices import warn
from learndyn.paths import export_manifest
from learndyn.pipeline.publishing import published_figures

name, key, *extension = sys.argv[1:]
if extension:
    published_figures.copy(name, [export_manifest(name, key, *extension)])
else:
    for warning in published_figures.publish(name, key):
        warn(f"{name}: {warning}")
