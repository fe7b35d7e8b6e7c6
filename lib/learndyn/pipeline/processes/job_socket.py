"""The socket through which a build's jobs run their scripts on preloaded servers.

A job's shell command is `client.py`, which sends its arguments to this socket and waits.
"""

import contextlib
import json
import shlex
import socket
import sys
import tempfile
import threading
from pathlib import Path

from learndyn.notices import COMPILING, WARNING
from learndyn.pipeline.planning import messages
from learndyn.pipeline.processes import client, job_tasks
from learndyn.pipeline.processes.pool import ServerPool
from learndyn.pipeline.processes.task import Interrupted, JobFailed


class JobSocket:
    """A Unix socket in a private folder. ``command`` is the shell command that sends it a job."""

    def __init__(self) -> None:
        self._servers, self._compiling = ServerPool(Path.cwd()), threading.Lock()
        self._folder = tempfile.TemporaryDirectory(prefix="learndyn-")
        address = f"{self._folder.name}/socket"
        self._listener = socket.create_server(address, family=socket.AF_UNIX)
        self.command = shlex.join([sys.executable, "-IS", client.__file__, address])
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._servers.close()
        self._listener.close()
        self._folder.cleanup()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                threading.Thread(target=self._run_job, args=[connection], daemon=True).start()

    def _run_job(self, connection: socket.socket) -> None:
        with connection, connection.makefile() as lines, contextlib.suppress(ConnectionError):
            title, log, script, *arguments = json.loads(lines.readline())
            try:
                task = job_tasks.task(title, log, script, arguments)
                self._servers.run(task, lambda line: self._forward_line(title, line))
            except Interrupted:
                messages.error("", log)
            except JobFailed as failure:
                messages.error(f"error: {failure}\n  in {title}; see {log}", log)
            else:
                connection.sendall(client.SUCCESS)

    def _forward_line(self, title: str, line: str) -> None:
        if line.startswith(WARNING):
            messages.warn(line.removeprefix(WARNING))
        elif line != COMPILING:
            messages.say(f"{title} | {line}")
        elif self._compiling.acquire(blocking=False):
            messages.say(line)
