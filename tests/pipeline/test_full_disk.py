"""A full disk, and libraries that cannot open a run."""

import errno
import resource
import shutil
from pathlib import Path

import pytest
import xarray as xr

from learndyn import files
from learndyn.exceptions import InputError
from learndyn.pipeline.cache import storage
from learndyn.pipeline.processes.pool import ServerPool
from learndyn.pipeline.processes.task import JobFailed, Task


def test_a_build_on_a_full_disk_stops_in_one_line_and_loses_nothing(built):
    before = built.published("other")
    built.edit("config/figures/other.yaml", "gamma: 0.1", "gamma: 0.2")
    built.launcher = "sh", "-c", 'ulimit -f 100; exec "$@"', "sh"
    outcome = built.attempt("figures/other.pdf")
    assert outcome.status != 0
    assert "Traceback" not in outcome.text
    assert outcome.text.endswith("File too large. Raise the limit that ulimit -f shows\n")
    assert built.published("other") == before


def test_a_write_that_would_fill_the_disk_replaces_nothing(tmp_path, monkeypatch):
    path = tmp_path / "figure.pdf"
    path.write_bytes(b"old")
    monkeypatch.setattr(files, "RESERVE", shutil.disk_usage(tmp_path).total)
    with pytest.raises(OSError, match=r"No space left on device: .*figure\.pdf"):
        files.write_atomically(path, b"new")
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {path.name: b"old"}

    with ServerPool(tmp_path) as servers, pytest.raises(JobFailed, match="Free some space"):
        servers.run(Task("os.getpid", log=Path("job.log")), print)


def test_a_full_temporary_folder_raises_an_os_error():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large") as caught:
            storage.to_bytes(xr.Dataset({"x": ("t", [0.0])}), {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG


def test_a_library_that_opens_no_run_is_named_and_the_run_not_called_damaged(built, monkeypatch):
    undamaged, cut = sorted(built.root.glob("results/runs/theory/*"))[:2]
    cut.write_bytes(cut.read_bytes()[:999])
    with pytest.raises(InputError, match=r"is damaged: it is cut off or unreadable \(\w+Error: "):
        storage.load(cut)

    def refuse(*arguments, **options):
        raise ValueError("can only read bytes with engine='scipy'")

    monkeypatch.setattr(xr, "load_dataset", refuse)
    cause = rf"^xarray {xr.__version__} and netCDF4 .* \(ValueError: can only read bytes"
    with pytest.raises(storage.NetcdfLibraryError, match=cause):
        storage.load(undamaged)
