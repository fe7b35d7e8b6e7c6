"""A long simulation shows its progress, and stops when it is interrupted."""

import signal
import subprocess
import sys

import pytest

ENDLESS = """
import signal
import learndyn as ld
from learndyn.numerics import progress

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(180)
progress.QUIET = 0.2
try:
    ld.simulate({model}, 1e7, N=1000, runs=4, threads={threads})
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize(
    ("model", "threads"),
    [
        ("ld.Perceptron(rule='perceptron')", 1),
        ("ld.Perceptron(rule='perceptron', alpha=2)", 2),
        ("ld.Committee(K=2, M=2)", 2),
    ],
)
@pytest.mark.slow
def test_progress_and_ctrl_c(model, threads):
    command = [sys.executable, "-c", ENDLESS.format(model=model, threads=threads)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert b"simulating" in process.stderr.read(20)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b"stopped\n"  # it would take hours
        finally:
            process.kill()
