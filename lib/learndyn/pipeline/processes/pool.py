"""A thread-safe pool of server processes, which run each `Task` (a function call) in a fork."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any

from learndyn.files import write_atomically
from learndyn.pipeline.filesystem import cache_variables, explain
from learndyn.pipeline.processes.task import (
    BORROWED_SOCKETS,
    MAX_DESCRIPTORS,
    Interrupted,
    JobFailed,
    Task,
    TaskOutcome,
)
from learndyn.sources import LIBRARY_FOLDERS


def _installations() -> list[int]:
    """Return the library folders' modification times, which any install or removal changes."""
    return [os.stat(folder).st_mtime_ns for folder in LIBRARY_FOLDERS if os.path.isdir(folder)]


class _ServerHandle:
    """A connection to a new server process, or to a running one by a ``borrowed`` socket."""

    def __init__(self, root: Path, borrowed: int | None = None) -> None:
        self.installations, self.process = _installations(), None
        if borrowed is not None:
            self.control = socket.socket(fileno=borrowed)
            self.control.set_inheritable(False)
            return
        self.control, server_end = socket.socketpair()
        # -P keeps a stray random.py or numbers.py in the project from shadowing a library.
        command = [sys.executable, "-P", "-m", "learndyn.pipeline.processes.server"]
        variables = os.environ | cache_variables(root)
        with server_end:
            self.process = subprocess.Popen(
                command, stdin=server_end.fileno(), cwd=root, env=variables
            )

    def poll(self) -> int | None:
        return self.process.poll() if self.process else None

    def wait(self) -> int:
        return self.process.wait() if self.process else -signal.SIGHUP


class ServerPool(contextlib.AbstractContextManager["ServerPool"]):
    """The server processes of the project at ``root``. Each starts when it is first needed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._servers = {
            name: _ServerHandle(root, BORROWED_SOCKETS.pop(name)) for name in list(BORROWED_SOCKETS)
        }
        self._all = list(self._servers.values())
        self._running: dict[Connection, Task] = {}
        self._lock = threading.Lock()
        self._closed = False

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, task: Task, on_line: Callable[[str], None]) -> Any:
        """Return a `Task`'s value, or raise `JobFailed`. Output goes to its log and ``on_line``."""
        try:
            return self._run(task, on_line)
        except OSError as error:  # as when its log does not fit on the disk
            error.filename = error.filename or task.log
            raise JobFailed(explain(error)) from None

    def _run(self, task: Task, on_line: Callable[[str], None]) -> Any:
        with self._log(task) as log, self._started(task) as (server, pipe, output):

            def forward(data: bytes) -> None:
                log(text := data.decode(errors="replace"))
                on_line(text)

            outcome, code = _follow(pipe, output, forward)
            if outcome is None:
                code = server.wait() if code is None else code
                if code == -signal.SIGINT or self._closed or pipe not in self._running:
                    raise Interrupted("interrupted")
                outcome = TaskOutcome(error=_cause_of_death(code))
            if outcome.error is not None:
                log(f"error: {outcome.error}")
                raise JobFailed(outcome.error)
            log(f"done in {outcome.seconds:.2f} s of CPU")
            return outcome.value

    @contextlib.contextmanager
    def _log(self, task: Task) -> Iterator[Callable[[str], None]]:
        path = self.root / (task.log or os.devnull)
        if task.log:
            write_atomically(path, b"")  # the previous log may belong to a colleague
        with path.open("a", buffering=1, encoding="utf-8") as file:
            print(task.title, file=file)
            yield lambda text: print(text, file=file)

    @contextlib.contextmanager
    def _started(self, task: Task) -> Iterator[tuple[_ServerHandle, Connection, socket.socket]]:
        (pipe, their_pipe), (output, their_output) = Pipe(), socket.socketpair()
        with pipe, output:
            with self._lock, their_pipe, their_output, contextlib.suppress(ConnectionError):
                server = self._server(task.preload if task.isolated else ())
                self._running[pipe] = task
                lent = self._other_sockets(server) if task.borrows_servers else {}
                files = [their_pipe.fileno(), their_output.fileno(), *lent.values()]
                socket.send_fds(server.control, [b"."], files)
                pipe.send((task, list(lent)))
            try:
                yield server, pipe, output
            finally:
                with self._lock:
                    self._running.pop(pipe, None)

    def _server(self, name: tuple[str, ...]) -> _ServerHandle:
        """Return the named server, started anew if it died or a library was installed since."""
        server = self._servers.get(name)
        code = server.poll() if server else None
        if self._closed or code == -signal.SIGINT:
            raise Interrupted("interrupted")
        if not server or code is not None or server.installations != _installations():
            server = self._servers[name] = _ServerHandle(self.root)
            self._all.append(server)
        return server

    def _other_sockets(self, server: _ServerHandle) -> dict[tuple[str, ...], int]:
        """Return the socket descriptors of all live, up-to-date servers except ``server``."""
        usable = (
            (name, other.control.fileno())
            for name, other in self._servers.items()
            if other is not server
            and other.poll() is None
            and other.installations == server.installations
        )
        return dict(itertools.islice(usable, MAX_DESCRIPTORS - 2))

    def interrupt(self, task: Task) -> None:
        """Send SIGINT to a running `Task`, so that a Snakemake in it can cancel cluster jobs."""
        with self._lock:
            for pipe in [pipe for pipe, other in self._running.items() if other is task]:
                del self._running[pipe]
                with contextlib.suppress(ConnectionError):
                    pipe.send(None)

    def close(self) -> None:
        """Make all servers kill their running tasks and exit, and wait until they have exited."""
        with self._lock:
            self._closed = True
        for server in self._all:
            server.control.close()
        for server in self._all:
            server.wait()


def _follow(
    pipe: Connection, output: socket.socket, on_line: Callable[[bytes], None]
) -> tuple[TaskOutcome | None, int | None]:
    """Forward a `Task`'s output until it exits. Return its outcome and exit code, if known."""
    outcome, code, unfinished = None, None, b""
    connections: list[Any] = [pipe, output]
    # A task's children may keep the output open, so once the task has ended, stop waiting for it.
    while connections and (ready := wait(connections, None if pipe in connections else 0)):
        if output in ready:
            data = output.recv(1 << 16)
            *lines, unfinished = (unfinished + data).replace(b"\r", b"\n").split(b"\n")
            for line in filter(None, lines):
                on_line(line)
            if not data:
                connections.remove(output)
        if pipe in ready:
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                message = None
            if isinstance(message, TaskOutcome):
                outcome = message
            else:
                code = message
                connections.remove(pipe)
    if unfinished:
        on_line(unfinished)
    return outcome, code


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"its process exited early, with code {code}"
    hint = ". Did the machine run out of memory?" * (code == -signal.SIGKILL)
    return f"its process died ({signal.strsignal(-code)}){hint}"
