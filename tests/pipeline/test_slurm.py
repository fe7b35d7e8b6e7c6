"""Builds on a real Slurm. `.ci/with-slurm COMMAND` starts one beside a command, as root."""

import subprocess
import time

import pytest

from sandbox import MAIN, Sandbox

SLURM = "--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "2"


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout


@pytest.fixture(autouse=True)
def _needs_slurm(request):
    try:
        subprocess.run(["scontrol", "ping"], capture_output=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        assert not request.config.getoption("--need-slurm")
        pytest.skip("no Slurm is running here")


def jobs(root, *fields):
    rows = slurm("squeue", "--noheader", "--states=all", f"--format={'|'.join(fields)}|%Z")
    return [row.split("|")[:-1] for row in rows.splitlines() if row.endswith(f"|{root}")]


def test_a_cancelled_job_runs_again_and_the_bytes_equal_a_local_build(built, tmp_path):
    project = Sandbox.create(tmp_path / "cluster")
    project.fresh_python = True
    project.figure("main", MAIN)
    with project.start("figures/main.pdf", *SLURM) as process:
        deadline, running = time.monotonic() + 240, []
        while not running and time.monotonic() < deadline and process.poll() is None:
            time.sleep(0.1)
            running = [job for job, state in jobs(project.root, "%i", "%T") if state == "RUNNING"]
        for job in running[:1]:
            slurm("scancel", job)
        text = process.communicate(timeout=300)[0]
    assert "CANCELLED" in text, text
    assert process.returncode != 0
    assert not (project.root / "figures/main.pdf").exists()

    project.write("e.py", "def run(t, rng):\n    return {'E_g': 2 * t}\n")
    own = "time: [1]\nexperiment: {file: e.py, function: run}\npanels: [{plot: curves}]"
    project.figure("own", own)
    project.build(*SLURM)
    assert project.values("simulation", "own") == ["2.0"]
    assert project.published() == built.published()
    sent = jobs(project.root, "%T", "%k", "%m", "%l")
    assert sorted(state for state, *_ in sent) == ["CANCELLED", *["COMPLETED"] * 5]
    assert {(name.split("_")[1], memory, limit) for _, name, memory, limit in sent} == {
        ("compute", "1001M", "11:00"),
        ("compute", "4000M", "4:00:00"),
    }
