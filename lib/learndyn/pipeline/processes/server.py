"""A server: a process that loads the libraries once, and forks for each `Task` (a function call).

It never runs a task itself, so no task can affect another. Its standard input is a socket from a
`ServerPool`. When that socket closes, for whatever reason, the server kills its tasks and exits.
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
from learndyn.pipeline import filesystem
from learndyn.pipeline.processes import preloading
from learndyn.pipeline.processes.task import (
    BORROWED_SOCKETS,
    GC_THRESHOLD,
    MAX_DESCRIPTORS,
    Task,
    TaskOutcome,
)


def _attempt(task: Task) -> TaskOutcome:
    try:
        return TaskOutcome(pkgutil.resolve_name(task.function)(*task.arguments))
    except (InputError, SolverError) as error:
        return TaskOutcome(error=str(error))
    except OSError as error:
        return TaskOutcome(error=filesystem.explain(error))
    except BaseException as error:
        traceback.print_exc()
        return TaskOutcome(error=f"{type(error).__name__}: {error}")


def _run_in_child(task: Task, pipe: Connection, output: int) -> NoReturn:
    try:
        for stream in sys.stdout, sys.stderr:
            os.dup2(output, stream.fileno())
            stream.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        if random := sys.modules.get("numpy.random"):
            random.seed()  # or unseeded code would draw the same numbers in every fork
        if not task.isolated:  # the garbage of the user's code may be large
            gc.set_threshold(GC_THRESHOLD)
        gc.enable()
        outcome = _attempt(task)
        for worker in multiprocessing.active_children():  # of a pool that was never closed
            worker.kill()
        pipe.send(outcome._replace(seconds=time.process_time()))
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(0)


def _signal_tree(pid: int, number: int) -> None:
    import psutil

    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def _interrupt(pid: int, pipe: Connection) -> bool:
    """Send SIGINT to a task whose pipe has a message. Return False if the pipe has closed."""
    try:
        pipe.recv()
    except (EOFError, OSError):
        return False
    _signal_tree(pid, signal.SIGINT)
    return True


class Server:
    """Forks for each `Task`. A pipe for each task returns its outcome, and then its exit code."""

    def __init__(self) -> None:
        self._control = socket.socket(fileno=os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._pipes: dict[int, Connection] = {}
        self._wakeup_reader, self._wakeup_writer = socket.socketpair()
        self._wakeup_writer.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._wakeup_writer.fileno())
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl-C also stops compiled code

    def serve(self) -> None:
        """Accept tasks until the client disconnects.

        Interrupt a task when its pipe receives a message, and kill it when the pipe closes.
        """
        try:
            while True:
                ready = wait([self._control, self._wakeup_reader, *self._pipes.values()])
                if self._wakeup_reader in ready:
                    self._wakeup_reader.recv(4096)
                for pid, pipe in list(self._pipes.items()):
                    self._reap(pid, kill=pipe in ready and not _interrupt(pid, pipe))
                if self._control in ready:
                    if not (descriptors := socket.recv_fds(self._control, 1, MAX_DESCRIPTORS)[1]):
                        return
                    self._start(Connection(descriptors[0]), descriptors[1], descriptors[2:])
        finally:
            for pid in list(self._pipes):
                self._reap(pid, kill=True)

    def _start(self, pipe: Connection, output: int, servers: list[int]) -> None:
        with contextlib.suppress(EOFError, ConnectionError):
            task, names = pipe.recv()
            for module in task.preload:
                preloading.load(module)
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for inherited in self._control, self._wakeup_reader, self._wakeup_writer:
                    inherited.close()
                for other in self._pipes.values():
                    other.close()
                BORROWED_SOCKETS.update(zip(names, servers, strict=True))
                _run_in_child(task, pipe, output)
            self._pipes[pid] = pipe
        for descriptor in output, *servers:
            os.close(descriptor)

    def _reap(self, pid: int, kill: bool) -> None:
        if kill:
            _signal_tree(pid, signal.SIGKILL)
        ended, status = os.waitpid(pid, 0 if kill else os.WNOHANG)
        if ended:
            with contextlib.suppress(OSError), self._pipes.pop(pid) as pipe:
                pipe.send(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    gc.disable()  # garbage collection would only slow the imports down
    preloading.fix_environment()
    Server().serve()
    os._exit(0)  # tearing the libraries down is slow
