"""No file that learndyn did not write is lost, and a failed build leaves the earlier figure."""

import errno
import os
import shutil

import pytest

from learndyn.cache.plan import plan
from learndyn.figurefile.project import Project
from learndyn.outputs import publishing


def kept(project, folder="figures"):
    return {path.name: path.read_bytes() for path in project.root.glob(f"{folder}/kept/*")}


def test_a_file_in_a_figure_s_place_is_moved_aside(built):
    right, figures = built.published(), built.root / "figures"
    edited = right["csv"].replace(b"0.5", b"0.6")
    built.write("figures/main.svg", "<svg>by hand</svg>")
    built.write("figures/main.csv", edited)
    built.write("scan.png", "a scan")
    (figures / "main.png").unlink()
    (figures / "main.png").symlink_to("../scan.png")
    shutil.copy(figures / "other.pdf", figures / "main.pdf")
    assert (
        "figures/main.svg was not as learndyn wrote it, so it is kept as figures/kept/main.svg"
        in built.build().text
    )
    assert built.published() == right
    first = {"main.svg": b"<svg>by hand</svg>", "main.csv": edited, "main.png": b"a scan"}
    assert kept(built) == first
    assert (built.root / "scan.png").read_text() == "a scan"

    built.write("figures/main.svg", "<svg>again</svg>")
    shutil.rmtree(built.root / "results/figures")
    built.edit("config/figures/main.yaml", "[E_g, E_tr]", "[E_g]")
    built.build("some")
    assert kept(built) == first | {"main.2.svg": b"<svg>again</svg>"}
    assert built.learndyn("audit").status == 0


def test_the_gallery_replaces_and_deletes_only_its_own(built):
    for file in "README.md", "previews/photo.png", "previews/main.png":
        built.write(f"figures/{file}", "mine")
    built.build("gallery")
    assert kept(built) == {"README.md": b"mine"}
    assert kept(built, "figures/previews") == {"main.png": b"mine"}

    (built.root / "config/figures/other.yaml").unlink()
    built.edit("config/figures/main.yaml", "[E_g, E_tr]", "[E_g]")
    assert "kept" not in built.build("gallery").text
    previews = {path.name for path in built.root.glob("figures/previews/*.png")}
    assert previews == {"main.png", "photo.png"}

    built.edit("figures/README.md", "# Gallery", "# Gallery\n\nMy remark.")
    built.build("gallery")
    assert b"My remark." in kept(built)["README.2.md"]


def test_a_failure_to_publish_leaves_all_earlier_files(built):
    before = built.published()
    built.edit("config/figures/main.yaml", "Two sizes.", "Two sets.")
    built.write("full/sitecustomize.py", FULL_DISK)
    built.environment["PYTHONPATH"] = str(built.root / "full")
    outcome = built.attempt()
    assert outcome.status != 0
    assert "error: figures/main.svg: No space left on device. Free some space" in outcome.text
    assert built.published() == before
    assert not list(built.root.glob("figures/.*"))
    built.environment.clear()
    assert built.build().counts == {"publish": 1}


FULL_DISK = """\
import sys

def refuse(event, arguments):
    if event == "open" and str(arguments[0]).startswith("figures/.main.svg"):
        raise OSError(28, "No space left on device")

sys.addaudithook(refuse)
"""


def test_no_format_is_replaced_until_all_are_written(built, monkeypatch):
    monkeypatch.chdir(built.root)
    for extension, data in built.published("other").items():
        built.write(f"figures/main.{extension}", data)
    room = iter([True] * 3)

    def fsync(descriptor):
        if not next(room, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        publishing.publish("main", plan(Project(), "main").key)
    assert built.published() == built.published("other")
