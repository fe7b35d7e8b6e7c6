"""What compiled code computes does not depend on what the process compiled before."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from learndyn.numerics.compiling.jit import helper, inlined
import numba

@helper
def shared(a, b, c):
    return a * b + c

@inlined
def loose(a, b, c):
    return shared(a, b, c)

callers = [numba.njit(lambda a, b, c: loose(a, b, c)), numba.njit(lambda a, b, c: shared(a, b, c))]
for caller in callers:
    print(caller(0.1, 10.0, -1.0))
"""


def test_a_helper_does_not_take_fastmath_from_its_first_caller():
    """Fused into one instruction, 0.1 * 10 - 1 would be 5.6e-17."""
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["0.0", "0.0"]


COMMITTEE = """
model = ld.Committee(K=2, M=2, eta=0.8, perturbation=0.2, label_noise=0.1)
print(ld.simulate(model, [10], N=200).Q.values.tobytes().hex())
"""


@pytest.mark.slow
def test_a_committee_s_last_bits_are_the_same_after_a_perceptron(tmp_path):
    def output(first, cache):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, "-c", f"import learndyn as ld\n{first}\n{COMMITTEE}"]
        return subprocess.run(command, env=variables, capture_output=True, check=True).stdout

    assert output("", "alone") == output("ld.simulate(ld.Perceptron(), 1, N=9)", "after")
