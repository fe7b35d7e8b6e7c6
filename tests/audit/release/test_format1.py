"""What was written against the release of format 1, or stored with it, still works.

The folder format1 was made with commit f34594c, and is never to be made again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from learndyn.audit.recompute import Recomputer
from learndyn.audit.verdicts import audit
from learndyn.figures.spec.project import Project
from learndyn.models.limits import Limits
from learndyn.pipeline.cache import storage
from learndyn.pipeline.cache.plan import plan
from learndyn.pipeline.cache.recipes import for_run
from learndyn.pipeline.jobs.compute import compute
from learndyn.runs.registry import lookup
from sandbox import FORMATS, Sandbox

SAMPLE = Path(__file__).parent / "format1"
RUNS = sorted((SAMPLE / "stored/runs").glob("*.nc"))
NAMES = """
    Perceptron Committee solve simulate noise_levels turning_point fixed_points plateau
    plateau_length relaxation asymptote early_stopping finite_size modulation offline residual_error
    robustness load_runs plot snakefile InputError SolverError
"""


@pytest.fixture
def project(tmp_path):
    """The project as it was left: with its own Snakefile and profiles, and a figure built."""
    root = shutil.copytree(SAMPLE / "project", tmp_path / "project")
    shutil.copy(SAMPLE / "stored/sample.yaml", root / "config/figures")
    (root / "figures").mkdir()
    for extension in FORMATS:
        shutil.copy(SAMPLE / f"stored/sample.{extension}", root / "figures")
    return Sandbox(root)


def test_the_project_builds_and_its_program_gives_the_same_numbers(project):
    (project.root / "profiles/default/config.yaml").unlink()  # the changelog's upgrade step
    project.learndyn("init", ".")
    stale = project.learndyn("audit")
    assert (stale.status, stale.text.splitlines()[-1]) == (3, "files: 4 stale")
    before = project.table("sample")
    built = project.build("figures/sample.pdf", "-j1")
    assert "Provided cores: 1" in built.text
    assert not (project.root / "figures/kept").exists()
    for old, new in zip(before, project.table("sample"), strict=True):
        assert float(new.pop("value")) == pytest.approx(float(old.pop("value")), 1e-9, 1e-12)
        assert new | {"stderr": ""} == old | {"stderr": ""}
    assert project.learndyn("audit").status == 0
    assert "Nothing to be done" in project.build("figures/sample.svg").text
    planned = project.build(
        "paper", "lectures", "beyond", "examples", "-n", "--profile", "profiles/slurm"
    )
    assert planned.counts["publish"] == 31

    shutil.copy(SAMPLE / "program.py", project.root)
    assert all(f"ld.{name}" in (SAMPLE / "program.py").read_text() for name in NAMES.split())
    assert set(NAMES.split()) <= set(ld.__all__)
    outcome = project.attempt(module="program")
    assert outcome.status == 0, outcome.text
    now = json.loads(outcome.text.splitlines()[-1])
    for call, variables in json.loads((SAMPLE / "numbers.json").read_text()).items():
        for name, expected in variables.items():
            found, place = now[call][name], f"{name} of {call}"
            if np.asarray(expected).dtype.kind != "f":
                assert found == expected, place
            elif "mean-field" in call:  # its samples amplify the last bit, which CPUs differ in
                allowed = np.abs(expected) if "error" in name else variables.get(f"{name}_error", 0)
                assert np.all(np.abs(np.subtract(found, expected)) <= np.add(allowed, 1e-12)), place
            else:
                np.testing.assert_allclose(found, expected, 1e-7, 1e-9, err_msg=place)


def test_all_its_figure_files_plan(monkeypatch):
    monkeypatch.chdir(SAMPLE / "project")
    project = Project()
    assert len([plan(project, name).key for name in project.figures()]) == 31


@pytest.mark.parametrize("path", RUNS, ids=lambda path: path.stem)
def test_a_run_of_each_method_opens_and_recomputes(path, tmp_path, monkeypatch):
    assert len(RUNS) == 28
    monkeypatch.chdir(tmp_path)
    finding = audit(Path(shutil.copy(path, tmp_path)))
    assert (finding.verdict, finding.causes) == ("read", [])
    (repeat,) = Recomputer([], Limits())(finding.record).values()
    sampled = "mean-field" in path.stem
    assert repeat.outcome in ("identical", "equal", *["not judged"] * sampled), repeat.notes

    old, described = xr.load_dataset(path), finding.record["request"]
    new, record = compute(lookup.restore(described), for_run(described), 1)
    stored = storage.from_bytes(storage.to_bytes(new, record))
    assert storage.damage(stored, record) is None
    assert stored.attrs.keys() >= old.attrs.keys()
    for name, variable in old.variables.items():
        assert stored[name].dims == variable.dims
        assert stored[name].attrs["long_name"] != name
    # The last bit of eta moves a length that starts from a seed of 1e-9 by 1.4e-7 of itself.
    relative = 1e-6 if "plateau_law" in path.stem else 1e-7
    for name in old.data_vars.keys() - {n for n in old if old[n].dtype.kind != "f"}:
        np.testing.assert_allclose(stored[name], old[name], relative, 0.1 if sampled else 1e-9)


def test_an_edited_attribute_of_its_runs_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = xr.load_dataset(SAMPLE / "stored/runs/perceptron-simulation-chain.nc")
    for change in {"method": "literal"}, {"N": 6000}:
        run.assign_attrs(change).to_netcdf("run.nc", engine="scipy")
        assert audit(tmp_path / "run.nc").verdict == "altered"
