"""Running the scripts of a build's jobs on servers that have the libraries loaded.

A job's shell command is `jobs/client.py`, which sends its arguments to this socket and waits.
"""

import contextlib
import json
import shlex
import socket
import sys
import tempfile
import threading
from pathlib import Path

from learndyn.notices import COMPILING
from learndyn.pipeline.builds import messages, tasks
from learndyn.pipeline.jobs import client
from learndyn.pipeline.jobs.task import Interrupted, JobFailed
from learndyn.pipeline.jobs.workers import Workers

WARNING = "warning: "


class Service:
    """Listens in a folder that only this user can open. ``command`` starts a job."""

    def __init__(self) -> None:
        self._workers, self._compiling = Workers(Path.cwd()), threading.Lock()
        self._folder = tempfile.TemporaryDirectory(prefix="learndyn-")
        address = f"{self._folder.name}/socket"
        self._listener = socket.create_server(address, family=socket.AF_UNIX)
        self.command = shlex.join([sys.executable, "-IS", client.__file__, address])
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._workers.close()
        self._listener.close()
        self._folder.cleanup()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                threading.Thread(target=self._answer, args=[connection], daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        with connection, connection.makefile() as lines, contextlib.suppress(ConnectionError):
            title, log, script, *arguments = json.loads(lines.readline())
            try:
                task = tasks.task(title, log, script, arguments)
                self._workers.run(task, lambda line: self._pass_on(title, line))
            except Interrupted:
                messages.error("", log)
            except JobFailed as failure:
                messages.error(f"error: {failure}\n  in {title}; see {log}", log)
            else:
                connection.sendall(client.SUCCESS)

    def _pass_on(self, title: str, line: str) -> None:
        if line.startswith(WARNING):
            messages.warn(line.removeprefix(WARNING))
        elif line != COMPILING:
            messages.say(f"{title} | {line}")
        elif self._compiling.acquire(blocking=False):
            messages.say(line)
