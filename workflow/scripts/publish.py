"""Copy a cached plot to figures/, with those of its EPS and TIFF that are there already.

Arguments: NAME KEY [EXTENSION], where an extension asks for that EPS or TIFF alone.
"""

import sys

from learndyn.pipeline.outputs import publishing

name, key, *extension = sys.argv[1:]
if extension:
    publishing.publish_export(name, key, *extension)
else:
    for warning in publishing.publish(name, key, publishing.exports_of(name)):
        print(f"warning: {name}: {warning}", file=sys.stderr)
