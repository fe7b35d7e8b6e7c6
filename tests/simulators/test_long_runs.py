"""A long simulation shows its progress, and stops when it is interrupted."""

import signal
import subprocess
import sys

import pytest

import learndyn as ld
from learndyn.numerics import progress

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


def test_each_solution_s_progress_bar_has_its_own_title(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET", 0)
    ld.solve(ld.Committee(K=1, M=1, activation="tanh"), [1])
    shown = capsys.readouterr().err
    assert all(f"solving with quadrature level {level}: 100%" in shown for level in (0, 1))
