"""The shell command of a job: send the arguments to the build's socket, and wait for the outcome.

It runs as `python -IS client.py SOCKET TITLE LOG SCRIPT ARGUMENT...`, and starts in milliseconds.
"""

import json
import signal
import socket
import sys

SUCCESS = b"0"

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with socket.socket(socket.AF_UNIX) as build:
        build.connect(sys.argv[1])
        build.sendall(json.dumps(sys.argv[2:]).encode() + b"\n")
        sys.exit(build.recv(1) != SUCCESS)
