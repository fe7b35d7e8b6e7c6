"""Reads that raise no audit event, and files that the user's code writes."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path
from unittest import mock

import netCDF4
import pytest

from learndyn import paths
from learndyn.audit.verdicts import audit
from learndyn.figures.spec.project import Project
from learndyn.pipeline.cache import manifests, storage
from learndyn.pipeline.jobs import job
from learndyn.pipeline.planning import job_files
from learndyn.pipeline.planning.plan import plan
from learndyn.pipeline.processes import job_tasks
from sandbox import Sandbox

FIGURE = """\
caption: Mine.
time: [1]
simulation: {runs: 1}
panels:
  - plot: curves
    show: x
    curves: [{experiment: {file: mine.py, function: run%s}}]
"""
HEAD = "import json, os, pathlib, shutil, sqlite3, subprocess, sys\n\n"


def compute(figure):
    """Run the script of each of a figure's runs in this process."""
    for run in plan(Project(), figure).runs.values():
        key = job_files.write_recipe(run.recipe)
        outputs = paths.run_path("simulation", key), paths.manifest_path("simulation", key)
        files = map(str, [paths.recipe_path(key), *outputs])
        with mock.patch("sys.argv", []):
            job.run_script(*job_tasks.task("", "log", "compute.py", list(files)).arguments)


class Experiment:
    """An experiment that returns its ``x``, and whose job runs in this process."""

    def __init__(self, project, body, keys=""):
        code = textwrap.indent(textwrap.dedent(body), "    ")
        project.write("mine.py", f"{HEAD}def run(t, rng):\n{code}\n    return {{'x': [float(x)]}}")
        project.figure("main", FIGURE % keys)

    def _key(self):
        (key,) = plan(Project(), "main").runs
        return key

    def build(self):
        """Run the job, check that a second build would have nothing to do, and return x."""
        compute("main")
        self.path = paths.run_path("simulation", self._key())
        dataset, self.record = storage.load(self.path)
        assert self.is_current()
        return dataset.x.item()

    def is_current(self):
        """Return the verdict of a build, which must be that of the audit."""
        is_valid = manifests.is_valid(paths.manifest_path("simulation", self._key()))
        assert audit(self.path).verdict == ("current" if is_valid else "stale")
        return is_valid


@pytest.fixture(autouse=True)
def _temporary_numba_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))


def save_netcdf(path, value):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w") as file:
        file.createVariable("x", "f8")[...] = value


def git(*arguments):
    header = "-c", "user.name=Test", "-c", "user.email=test@example.org"
    subprocess.run(["git", *header, *arguments], check=True, capture_output=True)


pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
"""The experiments leave files open, as much ordinary code does."""
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
READ_NETCDF = "import netCDF4\nwith netCDF4.Dataset(%s) as file: x = file['x'][...]"
UNNAMED = "'atad'[::-1] + os.sep + 'cn.x'[::-1]"
"""The path data/x.nc, which appears in no string of the code."""


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (READ_NETCDF % UNNAMED, "data/x.nc"),
        (READ_NETCDF % "'.cache/x.nc'", ".cache/x.nc"),
        (READ_NETCDF % "'../outside.nc'", "../outside.nc"),
        (READ_NETCDF % f"'results/' + {UNNAMED}", "results/data/x.nc"),
        (f"import xarray\nx = xarray.load_dataset({UNNAMED}, engine='netcdf4').x", "data/x.nc"),
    ],
)
@pytest.mark.slow
def test_a_file_that_a_compiled_library_reads_is_tracked(empty, body, path):
    experiment = Experiment(empty, body)
    save_netcdf(path, 1)
    assert experiment.build() == 1
    empty.write("panels/other.py", "pass")
    assert experiment.is_current()
    save_netcdf(path, 2)
    assert not experiment.is_current()
    assert experiment.build() == 2


@pytest.mark.parametrize(
    "body",
    [
        "x = subprocess.check_output(['sh', 'get.sh'])",
        "with os.popen('sh get.sh') as output: x = output.read()",
        "os.system('sh get.sh > out.txt')\nx = open('out.txt').read()",
    ],
)
def test_a_file_that_another_program_reads_is_tracked(empty, body):
    empty.write("get.sh", "cat numbers/* | tail -1")
    empty.write("numbers/a", "1")
    experiment = Experiment(empty, body)
    assert experiment.build() == 1
    empty.edit("numbers/a", "1", "2")
    assert not experiment.is_current()
    assert experiment.build() == 2
    empty.write("numbers/b", "3")
    assert not experiment.is_current()
    assert experiment.build() == 23


def test_unrelated_files_and_variables_are_neither_tracked_nor_recorded(empty, monkeypatch):
    monkeypatch.setenv("UNRELATED", "a")
    monkeypatch.setenv("API_TOKEN", "b")
    empty.write("private/referee-report.txt", "reject")
    body = """
        token, environment = os.environ["API_TOKEN"], {**os.environ}
        x = subprocess.check_output("echo 1$DIGIT", shell=True, env=environment)
    """
    experiment = Experiment(empty, body)
    assert experiment.build() == 1
    for word in "UNRELATED", "API_TOKEN", "HOME", "referee", str(empty.root):
        assert word not in json.dumps(experiment.record)

    for file in (
        *("paper.tex", "paper.pdf", "paper.aux", "tex/a.tex", "tex/a.log", "refs.bib", "build.log"),
        *("README.md", ".env", ".git/HEAD", "env/pyvenv.cfg", "env/lib/a.so", "figures/other.csv"),
    ):
        empty.write(file, "new")
    empty.figure("other", "new")
    empty.edit("config/figures/main.yaml", "Mine.", "Ours.")
    empty.edit("mine.py", "def run", "# a remark\ndef run")
    os.utime("private/referee-report.txt")
    monkeypatch.setenv("UNRELATED", "c")
    assert experiment.is_current()
    monkeypatch.setenv("DIGIT", "2")
    assert not experiment.is_current()


def test_declared_inputs_narrow_the_tracked_files(empty):
    experiment = Experiment(empty, READ_NETCDF % UNNAMED, ", inputs: [data/x.nc]")
    save_netcdf("data/x.nc", 1)
    experiment.build()
    save_netcdf("data/other.nc", 2)
    assert experiment.is_current()
    save_netcdf("data/x.nc", 2)
    assert not experiment.is_current()


def test_plain_python_depends_on_no_other_file(empty):
    body = """
        import numba, pandas, scipy.stats, xarray
        x = numba.njit(lambda: 1)() + scipy.stats.norm.cdf(0) * xarray.DataArray([2.0]).mean()
    """
    experiment = Experiment(empty, body)
    assert experiment.build() == 2
    empty.write("data/new.csv", "1")
    assert experiment.is_current()


@pytest.mark.parametrize(
    ("expression", "follows_size"),
    [
        ("os.path.exists('a/flag')", False),
        ("os.path.isfile('a/flag')", False),
        ("pathlib.Path('a/flag').exists()", False),
        ("os.access('a/flag', os.R_OK)", False),
        ("os.path.isdir('a')", False),
        ("len(list(pathlib.Path('a').glob('flag')))", False),
        ("os.path.exists('a/flag') and os.path.getsize('a/flag')", True),
        ("os.path.exists('a/flag') and pathlib.Path('a/flag').stat().st_size", True),
    ],
)
@pytest.mark.slow
def test_a_check_for_the_existence_or_size_of_a_path_is_tracked(empty, expression, follows_size):
    experiment = Experiment(empty, f"x = {expression}")
    assert experiment.build() == 0
    empty.write("a/flag", "1")
    assert not experiment.is_current()
    assert experiment.build() == 1
    empty.write("a/flag", "12")
    assert experiment.is_current() != follows_size


@pytest.mark.parametrize(
    "body",
    [
        "x = int(open('n').read())\nopen('n', 'w').write(str(x + 1))",
        "x = int(open('n').read())\nopen('new', 'w').write(str(x + 1))\nos.replace('new', 'n')",
        "with open('n', 'r+') as file: x = int(file.read()); file.write('0')",
        "with open('n', 'a+') as file: file.seek(0); x = int(file.read()); file.write('0')",
        "x = int(subprocess.check_output('cat n; printf 0 >> n', shell=True))",
        "x = int(open('n').read())\nos.system('printf 0 >> n')",
    ],
)
@pytest.mark.slow
def test_a_file_that_is_read_and_saved_back_is_stale_only_after_an_edit(empty, body):
    empty.write("n", "1")
    experiment = Experiment(empty, body)
    assert experiment.build() == 1
    empty.write("n", "7")
    assert not experiment.is_current()
    assert experiment.build() == 7


@pytest.mark.parametrize(
    "body",
    [
        "with open('train.log', 'a+') as log: print(os.urandom(4), file=log)",
        "global log\nlog = open('out/history.csv', 'a')\nlog.write('left open')\nos.system('true')",
        """
        new = not os.path.exists('out/history.csv')
        with open('out/history.csv', 'a') as log: log.write('header' * new + 'row')
        """,
        """
        os.makedirs('out/deep', exist_ok=True)
        if os.path.exists('out/deep/last'): open('out/deep/last', 'rb').read()
        with open('out/deep/new', 'wb') as file: file.write(os.urandom(4))
        os.replace('out/deep/new', 'out/deep/last')
        open('out/deep/last', 'rb').read()
        """,
        "open(f'out/{len(os.listdir(\"out\"))}.ckpt', 'w').close()",
        "os.system('date +%N >> out/history.csv')",
        "with sqlite3.connect('out/runs.db') as db: db.execute('create table if not exists a(b)')",
    ],
)
@pytest.mark.slow
def test_writing_logs_and_checkpoints_does_not_make_a_run_stale(empty, body):
    Path("out").mkdir()
    experiment = Experiment(empty, textwrap.dedent(body) + "\nx = 1")
    experiment.build()
    experiment.build()
    shutil.rmtree("results")
    experiment.build()


def test_jobs_that_name_the_outputs_of_other_jobs_become_current(empty):
    """Two runs of one file each keep a history, and a third experiment reads one of them."""
    empty.write(
        "pair.py",
        "import os\ndef run(t, rng, k):\n"
        "    os.system('echo 1 >> ' + ['a.csv', 'b.csv'][k])\n    return {'x': t}",
    )
    sweep = "    sweep: {experiment.parameters.k: [0, 1]}\n"
    empty.figure("pair", (FIGURE % ", parameters: {k: 0}").replace("mine", "pair") + sweep)
    reader = Experiment(empty, "x = subprocess.check_output('wc -l < a.csv | tee n.txt', shell=1)")
    keys = plan(Project(), "pair").runs
    for lines in 1, 2:
        compute("pair")
        assert lines == 1 or not reader.is_current()
        assert reader.build() == lines
        assert all(manifests.is_valid(paths.manifest_path("simulation", key)) for key in keys)


def test_an_edit_during_a_job_is_not_taken_for_its_output(empty, capfd):
    empty.write("data/n", "1")
    body = "x = subprocess.check_output('cat data/n; mv ../edit data/n || true', shell=True)"
    experiment = Experiment(empty, body)
    empty.write("../edit", "2")
    assert experiment.build() == 2
    assert "data/n changed during the job, which therefore runs again" in capfd.readouterr().err


def test_a_large_file_is_tracked_without_being_read(empty):
    with open("huge.bin", "wb") as file:
        file.truncate(2**36)
    assert Experiment(empty, "x = os.path.getsize('huge.bin')").build() == 2**36
    experiment = Experiment(empty, "x = subprocess.check_output('head -c1 h* | wc -c', shell=True)")
    experiment.build()
    with open("huge.bin", "r+b") as file:
        file.write(b"1")
    assert not experiment.is_current()


POOLS = """\
import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def work(name):
    with open("train.log", "a+") as log:
        print(name, file=log)
    return float(open(name[::-1]).read())


def run(t, rng, method: str):
    context = multiprocessing.get_context(method)
    with open(f"{method}.txt", "a") as note, ProcessPoolExecutor(1, context) as pool:
        note.write("started")
        return {"x": [pool.submit(work, "n/atad").result()]}


def draw(axes, curves):
    axes.set_title(f"read {multiprocessing.Pool(1).apply(work, ['n/atad'])}")
"""
POOL_FIGURES = {
    "main": (FIGURE % ", parameters: {method: fork}")
    + "    sweep: {experiment.parameters.method: [fork, spawn, forkserver]}\n",
    "panel": "time: [1]\npanels: [{plot: {file: mine.py, function: draw}}]\n",
}


@needs_git
@pytest.mark.slow
def test_reads_in_process_pools_are_tracked_and_stay_current_in_a_clone(empty, tmp_path):
    empty.fresh_python = True  # a pool starts sys.executable
    empty.write("mine.py", POOLS)
    empty.write("data/n", "1")
    empty.write("notes.txt", "private")
    empty.write(".gitignore", "/results\n.snakemake\n__pycache__\n*.log\n/notes.txt\n")
    for name, text in POOL_FIGURES.items():
        empty.figure(name, text)
    git("init")
    empty.build("--cores", "3")
    assert list(map(float, empty.values("simulation"))) == [1, 1, 1]
    assert b"read 1.0" in empty.published("panel")["svg"]
    assert empty.build().counts == {}

    git("add", "--all", ":!*.txt")
    git("commit", "--message", "All")
    git("clone", ".", str(tmp_path / "clone"))
    clone = Sandbox(tmp_path / "clone", fresh_python=True)
    for name in POOL_FIGURES:
        assert audit(clone.root / f"figures/{name}.pdf").verdict == "current"
    for path in clone.root.glob("figures/main.*"):
        path.unlink()
    clone.build("figures/main.pdf", "--cores", "1")
    assert clone.published() == empty.published()

    empty.write("notes.txt", "edited")
    clone.write("data/n", "2")
    assert audit(empty.root / "figures/main.pdf").verdict == "stale"
    assert audit(clone.root / "figures/panel.pdf").verdict == "stale"
