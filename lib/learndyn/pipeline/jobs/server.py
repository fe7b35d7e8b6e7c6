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
from learndyn.pipeline.jobs import folders, warming
from learndyn.pipeline.jobs.task import BORROWED, MOST_FILES, Outcome, Task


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


def _signal_family(pid: int, number: int) -> None:
    import psutil

    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def _interrupt(pid: int, line: Connection) -> bool:
    """Do what Ctrl-C would, and return True, unless the pipe has closed."""
    try:
        line.recv()
    except (EOFError, OSError):
        return False
    _signal_family(pid, signal.SIGINT)
    return True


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
        """Take tasks until the client goes.

        Interrupt a task when its pipe receives a message, and kill it when the pipe closes.
        """
        try:
            while True:
                ready = wait([self._control, self._ended, *self._lines.values()])
                if self._ended in ready:
                    self._ended.recv(4096)
                for pid, line in list(self._lines.items()):
                    self._reap(pid, by_force=line in ready and not _interrupt(pid, line))
                if self._control in ready:
                    if not (descriptors := socket.recv_fds(self._control, 1, MOST_FILES)[1]):
                        return
                    self._start(Connection(descriptors[0]), descriptors[1], descriptors[2:])
        finally:
            for pid in list(self._lines):
                self._reap(pid, by_force=True)

    def _start(self, line: Connection, output: int, servers: list[int]) -> None:
        with contextlib.suppress(EOFError, ConnectionError):
            task, names = line.recv()
            warming.load(task.preload)
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for each in self._control, self._ended, self._bell:
                    each.close()
                for other in self._lines.values():
                    other.close()
                BORROWED.update(zip(names, servers, strict=True))
                _work(task, line, output)
            self._lines[pid] = line
        for descriptor in output, *servers:
            os.close(descriptor)

    def _reap(self, pid: int, by_force: bool) -> None:
        if by_force:
            _signal_family(pid, signal.SIGKILL)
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
