"""Messages from a job that the build recognises by their text or name."""

COMPILING = "compiling for this machine; later runs will not wait for it"

EARLIEST = "earliest_warning"
"""Names a block's attribute ``[time, run, message]``. Only the earliest warning is issued."""
