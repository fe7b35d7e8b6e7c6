"""Write figures/README.md and its previews.

Arguments: SETTINGS, which are the project's lists and their titles as JSON.
"""

import json
import sys

from learndyn.figures.spec.project import Project
from learndyn.pipeline.publishing import gallery

gallery.write(Project(json.loads(sys.argv[1])))
