"""Messages from a job that the build recognises by their text or name."""

import sys

WARNING = "warning: "
"""The prefix of a line that a build holds back, and prints once at its end."""

COMPILING = "compiling for this machine; later runs will not wait for it"

EARLIEST = "earliest_warning"
"""The attribute ``[time, run, message]`` of a block of runs. When blocks are joined, only the
warning with the earliest time is issued."""


def warn(text: str) -> None:
    print(WARNING + text, file=sys.stderr)
