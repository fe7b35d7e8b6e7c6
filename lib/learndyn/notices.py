"""Messages from a job that the build treats specially, such as warnings."""

import sys

WARNING = "warning: "
"""The prefix of a line that a build holds back, and prints once at its end."""

COMPILING = "compiling for this machine; later runs will not wait for it"

EARLIEST = "earliest_warning"
"""The dataset attribute with ``[time, run, message]`` of a block's first warning.

A block is a part of a simulation's runs. When blocks are joined, only the earliest is issued.
"""


def warn(text: str) -> None:
    print(WARNING + text, file=sys.stderr)
