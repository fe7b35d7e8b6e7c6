"""A process that loads the libraries once, and forks for each task.

It never does a task itself, so nothing that one task does can reach another. Its standard input is
a socket from `workers.py`. When that closes, for whatever reason, it ends its tasks and exits.
"""

import contextlib
import gc
import multiprocessing
import os
import pkgutil
import signal
import socket
import sys
import time
import traceback
from multiprocessing.connection import Connection, wait
from typing import NoReturn

from learndyn.exceptions import InputError, SolverError
from learndyn.jobs import folders, warming
from learndyn.jobs.task import Outcome, Task


def _attempt(task: Task) -> Outcome:
    try:
        return Outcome(pkgutil.resolve_name(task.function)(*task.arguments))
    except (InputError, SolverError) as error:
        return Outcome(error=str(error))
    except OSError as error:
        return Outcome(error=folders.explain(error))
    except BaseException as error:
        traceback.print_exc()
        return Outcome(error=f"{type(error).__name__}: {error}")


def _work(task: Task, line: Connection, output: int) -> NoReturn:
    try:
        for stream in sys.stdout, sys.stderr:
            os.dup2(output, stream.fileno())
            stream.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        if random := sys.modules.get("numpy.random"):
            random.seed()  # or unseeded code would draw the same numbers in every fork
        gc.enable()
        outcome = _attempt(task)
        for worker in multiprocessing.active_children():  # of a pool that was never closed
            worker.kill()
        line.send(outcome._replace(seconds=time.process_time()))
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(0)


def _kill(pid: int) -> None:
    import psutil

    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            process.kill()


class Server:
    """Each task has a line to its client. Its process answers on it, and we add the exit code."""

    def __init__(self) -> None:
        self._control = socket.socket(fileno=os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._lines: dict[int, Connection] = {}
        self._ended, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._bell.fileno())
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C then ends a kernel at once too

    def serve(self) -> None:
        """Take tasks until the client goes. Kill a task when its pipe gets a message or closes."""
        try:
            while True:
                ready = wait([self._control, self._ended, *self._lines.values()])
                if self._ended in ready:
                    self._ended.recv(4096)
                for pid, line in list(self._lines.items()):
                    self._reap(pid, by_force=line in ready)
                if self._control in ready:
                    if not (descriptors := socket.recv_fds(self._control, 1, 2)[1]):
                        return
                    self._start(Connection(descriptors[0]), descriptors[1])
        finally:
            for pid in list(self._lines):
                self._reap(pid, by_force=True)

    def _start(self, line: Connection, output: int) -> None:
        with contextlib.suppress(EOFError, ConnectionError):
            task = line.recv()
            warming.load(task.preload)
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for each in self._control, self._ended, self._bell:
                    each.close()
                for other in self._lines.values():
                    other.close()
                _work(task, line, output)
            self._lines[pid] = line
        os.close(output)

    def _reap(self, pid: int, by_force: bool) -> None:
        if by_force:
            _kill(pid)
        ended, status = os.waitpid(pid, 0 if by_force else os.WNOHANG)
        if ended:
            with contextlib.suppress(OSError), self._lines.pop(pid) as line:
                line.send(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    gc.disable()  # it would only slow the loading down
    warming.prepare()
    os.environ.setdefault("NUMBA_CACHE_DIR", os.path.abspath("results/numba"))
    Server().serve()
    os._exit(0)  # tearing the libraries down is slow
