"""Write figures/numbers.tex and numbers.json from the records of the published figures."""

from learndyn.figures.spec.project import Project
from learndyn.pipeline.publishing import numbers

numbers.write(Project())
