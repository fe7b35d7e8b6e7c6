"""A progress bar for long computations, in a terminal, a notebook or a log."""

import sys
import threading
import time
from typing import Any

QUIET = 3.0
"""The seconds before the bar appears. A shorter computation does not even import tqdm."""


class Progress:
    """Counts the steps of all threads, and shows their sum."""

    def __init__(self, total: float, unit: str = " steps", title: str = "simulating") -> None:
        self._unit, self._title = unit, title
        self._total, self._done, self._start = total, 0.0, 0.0
        self._lock = threading.Lock()
        self._bar: Any = None

    def add(self, steps: float) -> None:
        with self._lock:
            if not self._done:  # so that a wait for the compiler does not count
                self._start = time.monotonic()
            self._done += steps
            if self._bar is not None:
                self._bar.update(steps)
            elif time.monotonic() - self._start >= QUIET:
                from tqdm import tqdm

                interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
                self._bar = tqdm(
                    desc=self._title,
                    total=self._total,
                    initial=self._done,
                    unit=self._unit,
                    unit_scale=True,
                    mininterval=0.2 if interactive else 30,
                    maxinterval=60,
                )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
