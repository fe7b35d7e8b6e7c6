"""A Python with the libraries preloaded, since importing them takes most of a small build's time.

As a script, this file is the server, which forks for each command. It never loads learndyn itself,
so each command imports that afresh. A test of how a process starts must not use it.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

LIBRARIES = """
    snakemake.cli snakemake.workflow snakemake.executors.local snakemake.storage smart_open yte
    pydantic ruamel.yaml typer rich.console pypdf xarray netCDF4 numba
    scipy.integrate scipy.interpolate scipy.optimize scipy.special
    matplotlib.figure fontTools.subset
    matplotlib.backends.backend_agg matplotlib.backends.backend_pdf matplotlib.backends.backend_svg
"""

COMMAND = """\
#!/bin/sh
test "$1" = -m -o "$2" = -m || exec "{python}" "$@"
exec "{python}" -IS "{folder}/client.py" "$@"
"""

CLIENT = """\
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect(os.path.join(os.path.dirname(__file__), "socket"))
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([os.getcwd(), dict(os.environ), sys.argv[1:]]).encode() + b"\\n")
    sys.exit(int(server.recv(8) or 1))
"""


@contextlib.contextmanager
def python():
    """Yield a command that stands in for `python [-P] -m MODULE ARGUMENT...`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "client.py").write_text(CLIENT)
        command = folder / "python"
        command.write_text(COMMAND.format(python=sys.executable, folder=folder))
        command.chmod(0o755)
        settings = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(folder / "socket"))
            listener.listen(64)
            server = subprocess.Popen(
                [sys.executable, "-P", __file__, str(listener.fileno()), command],
                pass_fds=[listener.fileno()],
                env=os.environ | settings | {"COLUMNS": "200"},
                cwd=folder,
            )
        with server:
            try:
                yield str(command)
            finally:
                server.kill()


def run(folder, variables, arguments):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.path[:0] = [*[folder] * (arguments[0] != "-P"), *variables["PYTHONPATH"].split(os.pathsep)]
    sys.argv[:] = arguments[arguments.index("-m") + 1 :]
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as end:
        if not isinstance(end.code, str):
            return end.code or 0
        print(end.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    else:
        return 0
    return 1


def answer(client):
    """Run one command in a child, and send back its exit code."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    streams = socket.recv_fds(client, 1, 3)[1]
    command = json.loads(client.makefile().readline())
    if child := os.fork():
        client.send(str(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])).encode())
        os._exit(0)
    atexit._clear()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    code = run(*command)
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def serve(descriptor, command):
    for name in LIBRARIES.split():
        importlib.import_module(name)
    sys.modules["snakemake.cli"].get_argument_parser()  # which imports the plugins
    sys.modules["numba"].njit("f8(f8)")(lambda x: x)
    sys.executable = command  # so that a build's servers come here too
    gc.freeze()
    gc.set_threshold(100_000)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=int(descriptor))
    while True:
        with listener.accept()[0] as client:
            if not os.fork():
                answer(client)


if __name__ == "__main__":
    serve(*sys.argv[1:])
