"""Messages to the user, sent through Snakemake's logger and printed by the logger plugin."""

from snakemake.logging import logger


def say(line: str) -> None:
    logger.warning(line, extra={"learndyn": "now"})


def warn(text: str) -> None:
    logger.warning(f"warning: {text}", extra={"learndyn": "last"})


def error(report: str, log: object = "") -> None:
    """Log an error, to be printed when the build ends. ``log`` is the failed job's log file."""
    logger.error(report, extra={"learndyn": "last", "job_log": str(log)})
