"""Write figures/numbers.tex and numbers.json from the records of the published figures."""

from learndyn.figurefile.project import Project
from learndyn.outputs import numbers

numbers.write(Project())
