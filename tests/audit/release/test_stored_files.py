"""Figures and runs that earlier releases stored, in each format of record, open and verify.

The folders format1, format2, ... must never be regenerated or edited. Add one for each new format.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from learndyn.audit.random_streams import draws_random_numbers
from learndyn.audit.recompute import Recomputer
from learndyn.audit.verdicts import audit
from learndyn.models.limits import Limits
from learndyn.pipeline.cache import storage
from learndyn.pipeline.cache.recipes import for_run
from learndyn.pipeline.cache.records import FORMAT, runs_in
from learndyn.pipeline.jobs.compute import compute
from learndyn.runs.registry import lookup
from sandbox import FORMATS, Sandbox

HERE = Path(__file__).parent
RUNS = sorted(HERE.glob("format*/stored/runs/*.nc"))
EVERY_FORMAT = pytest.mark.parametrize("number", range(1, FORMAT + 1))


@pytest.fixture(autouse=True)
def _outside_any_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copy_of(folder):
    return Sandbox(shutil.copytree(HERE / folder, Path("copy").absolute()))


def allowed_outcomes(run):
    """This version may draw other random numbers than the one that stored the run."""
    return {"identical", "equal", *["not judged"] * draws_random_numbers(run["request"])}


def assert_recomputed(outcome):
    """Check the JSON of `audit --recompute` for one figure, and return its entry."""
    (entry,) = json.loads(outcome.text)["files"]
    results = {key: result["outcome"] for key, result in entry["recomputed"].items()}
    for run in runs_in(entry["record"]):
        assert results[run["key"]] in allowed_outcomes(run), entry["recomputed"]
    assert results.get("plot", "equal") in ("identical", "equal")
    assert (entry["verdict"], outcome.status) == ("read", 7 * ("not judged" in results.values()))
    return entry


@EVERY_FORMAT
def test_every_stored_file_verifies_and_a_damaged_copy_does_not(number):
    root = copy_of(f"format{number}/stored").root
    runs = list(root.glob("runs/*.nc"))
    assert len(runs) >= 2
    for path in *(root / f"sample.{extension}" for extension in FORMATS), *runs:
        finding = audit(path)
        assert (finding.verdict, finding.record["format"]) == ("read", number), path
        data = path.read_bytes()
        if path.suffix == ".nc":
            run = xr.load_dataset(path)
            name = next(name for name in run if run[name].dtype.kind == "f")
            run.assign({name: run[name].fillna(0) * 2 + 1}).to_netcdf(path)
        else:
            path.write_bytes(data + b"\n")
        assert audit(path).verdict == "altered", path
        path.write_bytes(data[: len(data) // 2])
        assert audit(path).verdict in ("altered", "unreadable"), path
        path.write_bytes(data)


@EVERY_FORMAT
@pytest.mark.slow
def test_a_stored_figure_recomputes(number):
    folder = copy_of(f"format{number}/stored")
    outcome = folder.learndyn("audit", "sample.pdf", "--recompute", "--json", "--limit", "runs=9")
    entry = assert_recomputed(outcome)
    assert entry["record"]["format"] == number
    version = entry["record"]["version"]
    for result in entry["recomputed"].values():
        notes = "; ".join(result["notes"])
        assert "module learndyn" not in notes  # the version is named, not every module
        if result["outcome"] == "not judged":
            assert notes.startswith(f"learndyn {version} drew its random numbers")
            assert f"learndyn: {version} -> " in notes


def test_a_stored_figure_is_stale_in_a_project_and_a_build_replaces_it(empty):
    empty.figure("sample", "time: [1]\npanels: [{plot: curves}]")
    for extension in FORMATS:
        name = f"sample.{extension}"
        empty.write(f"figures/{name}", (HERE / "format1/stored" / name).read_bytes())
    assert empty.learndyn("audit").text.splitlines()[-1] == "files: 4 stale"
    empty.build()
    assert audit(empty.root / "figures/sample.pdf").verdict == "current"
    assert not (empty.root / "figures/kept").exists()


@pytest.mark.slow
def test_a_stored_paper_with_data_formulas_and_numbers_recomputes():
    folder = copy_of("format2/paper")
    outcome = folder.learndyn("audit", "paper.pdf", "--recompute", "--json", "--code", "walk.py")
    assert len(assert_recomputed(outcome)["recomputed"].keys() - {"plot"}) == 7
    assert "eta: {formula: 1/load}" in folder.learndyn("extract", "paper.pdf").text


@pytest.mark.parametrize("path", RUNS, ids=lambda path: f"{path.parents[2].name}-{path.stem}")
@pytest.mark.slow
def test_a_stored_run_recomputes_with_the_same_variables(path):
    record = audit(Path(shutil.copy(path, "."))).record
    (result,) = Recomputer([], Limits())(record, path).values()
    assert result.outcome in allowed_outcomes(record), result.notes
    assert not any("differ by more" in note for note in result.notes), result.notes

    old, request = xr.load_dataset(path), record["request"]
    new = storage.from_bytes(
        storage.to_bytes(*compute(lookup.restore(request), for_run(request), 1))
    )
    assert new.attrs.keys() >= old.attrs.keys()
    for name, variable in old.variables.items():
        assert new[name].dims == variable.dims
        assert new[name].attrs["long_name"] != name
    if not draws_random_numbers(request):
        # After a perturbation of 1e-9, the last bit of eta moves the plateau's length by 1.4e-7.
        relative = 1e-6 if "plateau_law" in path.stem else 1e-7
        for name in (name for name in old if old[name].dtype.kind == "f"):
            np.testing.assert_allclose(new[name], old[name], relative, 1e-9)


def test_an_edited_attribute_of_a_run_of_format_1_is_detected():
    run = xr.load_dataset(HERE / "format1/stored/runs/perceptron-simulation-chain.nc")
    for change in {"method": "literal"}, {"N": 6000}:
        run.assign_attrs(change).to_netcdf("run.nc", engine="scipy")
        assert audit(Path("run.nc")).verdict == "altered"
