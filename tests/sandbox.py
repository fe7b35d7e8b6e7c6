"""A small copy of the workflow, to run Snakemake on."""

import contextlib
import csv
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import psutil
import pytest

REPOSITORY = Path(__file__).parent.parent
FORMATS = ("pdf", "png", "svg", "csv")
needs_latex = pytest.mark.skipif(
    not all(map(shutil.which, ("latexmk", "pdflatex", "lualatex", "xelatex", "gs", "pdftotext"))),
    reason="needs TeX Live, latexmk, Ghostscript and Poppler; .ci/run lists Debian's packages",
)

MAIN = """\
caption: Two sizes.
network: perceptron
model: {rule: hebb, eta: 1, gamma: 0.5, teacher: {flip: 0.2}}
time: {stop: 2, points: 5}
simulation: {N: 100, runs: 2, seed: 0}
panels:
  - plot: curves
    show: [E_g, E_tr]
    sweep: {alpha: [0.5, 4], Q0: [1]}
"""

OTHER = """\
model: {alpha: 2}
time: {stop: 1, points: 3}
panels:
  - {plot: curves, model: {gamma: 0.1}}
"""


def wait_until(condition, seconds=120):
    """Wait until a condition holds."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def kill_with_children(pid):
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def have_ended(processes):
    """Tell whether all these processes have ended. A zombie counts as ended."""
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


@dataclass
class Outcome:
    status: int
    text: str

    @property
    def counts(self):
        """The jobs that started: runs by their kind, and the rest by their rule."""
        jobs = {"drawing": "draw", "publishing": "publish", "checking": "examine"}
        line = r"^(?:\[\d+/\d+\]|Job \d+:) \S+: (\w+ing(?! the)|theory|simulation|analysis)\b"
        words = (word for word in re.findall(line, self.text, re.M) if word != "writing")
        return dict(Counter(jobs.get(word, word) for word in words))


@dataclass
class Sandbox:
    root: Path
    environment: dict = field(default_factory=dict)
    """Variables to set for its commands; None removes one."""
    launcher: tuple = ()
    fresh_python: bool = False
    """Whether to start a new Python, as a launcher or a variable that is read on import needs."""
    preloaded_python: ClassVar[str] = sys.executable

    @classmethod
    def create(cls, root):
        (root / "config/figures").mkdir(parents=True)
        for folder in ("workflow", "profiles"):
            shutil.copytree(REPOSITORY / folder, root / folder)
        for file in ("Snakefile", "config/style.mplstyle"):
            shutil.copy(REPOSITORY / file, root / file)
        (root / "config/config.yaml").write_text("lists:\n  some: [main]\n")
        return cls(root)

    def add_small_figures(self):
        self.figure("main", MAIN)
        self.figure("other", OTHER)

    def copy_package(self):
        """Copy the package in, so that a test can edit it."""
        skip = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / "lib", self.root / "lib", ignore=skip)

    def write(self, file, text):
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def figure(self, name, text):
        self.write(f"config/figures/{name}.yaml", text)

    def edit(self, file, old, new):
        """Replace text, and keep the file's time, as a very quick edit or a checkout might."""
        path = self.root / file
        text, before = path.read_text(), path.stat()
        assert old in text
        path.write_text(text.replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def variables(self):
        has_copy = (self.root / "lib").exists()
        defaults = {
            "PYTHONPATH": str((self.root if has_copy else REPOSITORY) / "lib"),
            "COLUMNS": "200",
        }
        variables = os.environ | defaults | self.environment
        return {name: value for name, value in variables.items() if value is not None}

    def start(self, *arguments, module="snakemake", errors=subprocess.STDOUT):
        fresh_python = self.fresh_python or self.launcher
        return subprocess.Popen(
            [
                *self.launcher,
                sys.executable if fresh_python else self.preloaded_python,
                "-m",
                module,
                *arguments,
            ],
            cwd=self.root,
            env=self.variables(),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,
        )

    def attempt(self, *arguments, module="snakemake"):
        """Run a command. With --json, its text is what a program would read: stdout alone."""
        errors = None if "--json" in arguments else subprocess.STDOUT
        with self.start(*arguments, module=module, errors=errors) as process:
            text = process.communicate()[0]
        return Outcome(process.returncode, text)

    def learndyn(self, *arguments):
        return self.attempt(*arguments, module="learndyn.cli")

    def build(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.status == 0, outcome.text
        return outcome

    def published(self, name="main"):
        return {each: (self.root / f"figures/{name}.{each}").read_bytes() for each in FORMATS}

    def cached(self):
        """The bytes of every run and plot."""
        files = [*self.root.glob("results/runs/*/*"), *self.root.glob("results/figures/*.*")]
        return {path.relative_to(self.root): path.read_bytes() for path in files}

    def table(self, name="main"):
        with (self.root / f"figures/{name}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def values(self, source, name="main"):
        return [row["value"] for row in self.table(name) if row["source"] == source]
