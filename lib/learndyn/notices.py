"""Messages from a job that the build treats specially, such as warnings."""

import sys

WARNING = "warning: "
"""The prefix of a line that a build holds back, and prints once at its end."""

COMPILING = "compiling for this machine; later runs will not wait for it"

EARLIEST = "earliest_warning"
"""The dataset attribute with ``[time, number of the run, message]`` of a block's first warning.

A block is the share of a simulation's runs that one job computes. When blocks are joined, only the
warning with the earliest time is issued.
"""

SEEMS_TO_DIVERGE = "seems to diverge"
"""The words by which a warning of divergence is recognised."""

DIVERGED = "diverged"
"""In a scan or a map, the variable that is 1 for each point or run that diverged."""


def warn(text: str) -> None:
    print(WARNING + text, file=sys.stderr)
