"""Handing tasks to servers, from any thread."""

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
from typing import Any, Self

from learndyn.files import write_whole
from learndyn.pipeline.jobs.folders import explain
from learndyn.pipeline.jobs.task import BORROWED, MOST_FILES, Interrupted, JobFailed, Outcome, Task
from learndyn.sources import LIBRARY_FOLDERS


def _installations() -> list[int]:
    """Return something that changes whenever a library is installed or removed."""
    return [os.stat(each).st_mtime_ns for each in LIBRARY_FOLDERS if os.path.isdir(each)]


class _Server:
    """A server that this process starts, or else one whose socket it has ``borrowed``."""

    def __init__(self, root: Path, borrowed: int | None = None) -> None:
        self.installations, self.process = _installations(), None
        if borrowed is not None:
            self.control = socket.socket(fileno=borrowed)
            self.control.set_inheritable(False)
            return
        self.control, theirs = socket.socketpair()
        # -P keeps a stray random.py or numbers.py in the project from shadowing a library.
        command = [sys.executable, "-P", "-m", "learndyn.pipeline.jobs.server"]
        with theirs:
            self.process = subprocess.Popen(command, stdin=theirs.fileno(), cwd=root)

    def poll(self) -> int | None:
        return self.process.poll() if self.process else None

    def wait(self) -> int:
        return self.process.wait() if self.process else -signal.SIGHUP


class Workers:
    """The servers of the project at ``root``. Each starts when a task first needs it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._servers = {name: _Server(root, BORROWED.pop(name)) for name in list(BORROWED)}
        self._all = list(self._servers.values())
        self._running: dict[Connection, Task] = {}
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, task: Task, hear: Callable[[str], None]) -> Any:
        """Return a task's value. Each line that it prints goes to its log, and to ``hear``."""
        try:
            return self._run(task, hear)
        except OSError as error:  # as when its log does not fit on the disk
            error.filename = error.filename or task.log
            raise JobFailed(explain(error)) from None

    def _run(self, task: Task, hear: Callable[[str], None]) -> Any:
        with self._log(task) as log, self._started(task) as (server, line, output):

            def pass_on(data: bytes) -> None:
                log(text := data.decode(errors="replace"))
                hear(text)

            outcome, code = _follow(line, output, pass_on)
            if outcome is None:
                code = server.wait() if code is None else code
                if code == -signal.SIGINT or self._closed or line not in self._running:
                    raise Interrupted("interrupted")
                outcome = Outcome(error=_cause_of_death(code))
            if outcome.error is not None:
                log(f"error: {outcome.error}")
                raise JobFailed(outcome.error)
            log(f"done in {outcome.seconds:.2f} s of CPU")
            return outcome.value

    @contextlib.contextmanager
    def _log(self, task: Task) -> Iterator[Callable[[str], None]]:
        path = self.root / (task.log or os.devnull)
        if task.log:
            write_whole(path, b"")  # the last one may be a colleague's
        with path.open("a", buffering=1, encoding="utf-8") as file:
            print(task.title, file=file)
            yield lambda text: print(text, file=file)

    @contextlib.contextmanager
    def _started(self, task: Task) -> Iterator[tuple[_Server, Connection, socket.socket]]:
        (line, their_line), (output, their_output) = Pipe(), socket.socketpair()
        with line, output:
            with self._lock, their_line, their_output, contextlib.suppress(ConnectionError):
                server = self._server(task.preload if task.apart else ())
                self._running[line] = task
                lent = self._others(server) if task.borrows else {}
                files = [their_line.fileno(), their_output.fileno(), *lent.values()]
                socket.send_fds(server.control, [b"."], files)
                line.send((task, list(lent)))
            try:
                yield server, line, output
            finally:
                with self._lock:
                    self._running.pop(line, None)

    def _server(self, name: tuple[str, ...]) -> _Server:
        """Return the server of this name, or a new one if it died or has outdated libraries."""
        server = self._servers.get(name)
        code = server.poll() if server else None
        if self._closed or code == -signal.SIGINT:
            raise Interrupted("interrupted")
        if not server or code is not None or server.installations != _installations():
            server = self._servers[name] = _Server(self.root)
            self._all.append(server)
        return server

    def _others(self, server: _Server) -> dict[tuple[str, ...], int]:
        """Return the sockets of the other servers that can take tasks."""
        usable = (
            (name, other.control.fileno())
            for name, other in self._servers.items()
            if other is not server
            and other.poll() is None
            and other.installations == server.installations
        )
        return dict(itertools.islice(usable, MOST_FILES - 2))

    def interrupt(self, task: Task) -> None:
        """Stop a running task as Ctrl-C would, so that a build can cancel its cluster's jobs."""
        with self._lock:
            for line in [line for line, each in self._running.items() if each is task]:
                del self._running[line]
                with contextlib.suppress(ConnectionError):
                    line.send(None)

    def close(self) -> None:
        """End every task and server, and wait until they are gone."""
        with self._lock:
            self._closed = True
        for server in self._all:
            server.control.close()
        for server in self._all:
            server.wait()


def _follow(
    line: Connection, output: socket.socket, hear: Callable[[bytes], None]
) -> tuple[Outcome | None, int | None]:
    """Pass on a task's output until it ends. The exit code is None if the server died."""
    outcome, code, unfinished = None, None, b""
    open_: list[Any] = [line, output]
    # What a task started may hold the output open, so that is only drained once the task is gone.
    while open_ and (ready := wait(open_, None if line in open_ else 0)):
        if output in ready:
            data = output.recv(1 << 16)
            *lines, unfinished = (unfinished + data).replace(b"\r", b"\n").split(b"\n")
            for each in filter(None, lines):
                hear(each)
            if not data:
                open_.remove(output)
        if line in ready:
            try:
                message = line.recv()
            except (EOFError, OSError):
                message = None
            if isinstance(message, Outcome):
                outcome = message
            else:
                code = message
                open_.remove(line)
    if unfinished:
        hear(unfinished)
    return outcome, code


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"its process exited early, with code {code}"
    hint = ". Did the machine run out of memory?" * (code == -signal.SIGKILL)
    return f"its process died ({signal.strsignal(-code)}){hint}"
