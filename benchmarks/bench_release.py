"""The first release's 31 figures from an empty cache, by its code and by today's. It needs git."""

import io
import shutil
import statistics
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from learndyn.scaffold import lay_out
from processes import snakemake

RELEASE = "f34594c"
FIGURES = 31


def _build(project: Path, **variables: str) -> float:
    used = snakemake(project, "all", "--cores", "1", **variables)
    if len(list(project.glob("figures/*.pdf"))) != FIGURES:
        raise RuntimeError(f"{project} does not hold {FIGURES} figures")
    return used.cpu / 60


def _today(release: Path, project: Path) -> float:
    lay_out(project)
    for folder in "config", "rules":
        shutil.rmtree(project / folder)
        shutil.copytree(release / folder, project / folder)
    return _build(project)


def rows() -> Iterator[str]:
    """Build side by side on a core each, today's twice, so that slow spells fall on both."""
    repository = Path(__file__).parent.parent
    archive = subprocess.check_output(["git", "archive", "--format=zip", RELEASE], cwd=repository)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as beside:
        release = Path(folder, "release")
        zipfile.ZipFile(io.BytesIO(archive)).extractall(release)
        theirs = beside.submit(_build, release, PYTHONPATH=str(release / "lib"))
        ours = statistics.mean(_today(release, Path(folder, name)) for name in "ab")
        times = f"{ours:.1f} min against {theirs.result():.1f}"
    yield f"{FIGURES} figures: {ours / theirs.result():.2f} of {RELEASE}'s CPU ({times})"
