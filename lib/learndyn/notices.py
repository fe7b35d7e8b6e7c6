"""Lines that a job prints, and that a build recognises."""

COMPILING = "compiling for this machine; later runs will not wait for it"

EARLIEST = "earliest_warning"
"""An attribute ``[time, run, message]`` of a block. Only the earliest of all blocks is issued."""
