"""What a build says."""

import re

from learndyn.notices import COMPILING
from sandbox import MAIN


def test_a_line_names_each_job_and_the_warnings_come_last(empty):
    empty.figure("main", MAIN.replace("N: 100", "N: 11"))
    lines = empty.build("figures/main.pdf").text.replace(f"{COMPILING}\n", "").splitlines()
    jobs = [line.partition("] ")[2] for line in lines if re.match(r"\[\d/6\] ", line)]
    assert sorted(jobs) == [
        "main: drawing",
        "main: publishing figures/main.pdf",
        *(
            f"main: {method} for panel a, Q0 = 1, alpha = {alpha}"
            for method in ("simulation (coefficients)", "theory (hebbian)")
            for alpha in (0.5, 4)
        ),
    ]
    assert len(lines) <= len(jobs) + 6
    assert re.match("warning: main: .*", lines[-1])
    logs = [path.read_text() for path in empty.root.glob("results/logs/runs/*/*")]
    assert {log.partition("\n")[0] for log in logs} == {job for job in jobs if "panel" in job}


def test_flags_give_more_or_less(built):
    again = "-f", "figures/main.pdf"
    assert "Reason: " in built.build(*again, "--verbose").text
    assert "Reason: " in built.build(*again, "-n").text
    assert "publishing" not in built.build(*again, "-q").text


def test_two_jobs_wait_for_one_compiler_and_it_is_said_once(empty, tmp_path):
    empty.environment["NUMBA_CACHE_DIR"] = str(tmp_path / "compiled")
    model = "{rule: perceptron}"
    panel = "{plot: curves, sweep: {eta: [1, 2, 3]}}"
    empty.figure("main", f"model: {model}\ntime: {{stop: 1}}\npanels: [{panel}]\n")
    assert empty.build("-c3").text.count(COMPILING) == 1
    empty.edit("config/figures/main.yaml", "stop: 1", "stop: 2")
    assert COMPILING not in empty.build().text
