"""The messages that a build prints."""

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


def test_verbose_dry_run_and_quiet_change_the_output(built):
    again = "-f", "figures/main.pdf"
    assert "Reason: " in built.build(*again, "--verbose").text
    assert "Reason: " in built.build(*again, "-n").text
    assert "publishing" not in built.build(*again, "-q").text
