"""No file that learndyn did not write is lost, and a failed build leaves the earlier figure."""

import errno
import os
import shutil

import pytest

from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from learndyn.pipeline.publishing import ledger, numbers, published_figures
from sandbox import REPOSITORY, Sandbox


def kept(project, folder="figures"):
    return {path.name: path.read_bytes() for path in project.root.glob(f"{folder}/kept/*")}


def test_a_user_file_at_the_path_of_a_figure_is_moved_aside(built):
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


def test_a_link_is_written_through_and_no_user_file_is_deleted(built):
    figures, tex = built.root / "figures", built.root / "tex"
    tex.mkdir()
    (figures / "main.pdf").rename(tex / "main.pdf")
    (figures / "main.png").unlink()
    for name in "main.pdf", "main.png":  # the second has no target yet
        (figures / name).symlink_to(f"../tex/{name}")
    built.edit("config/figures/main.yaml", "Two sizes.", "Two sets.\nnumbers: {}")
    assert "kept" not in built.build().text
    for name in "main.pdf", "main.png":
        assert (figures / name).is_symlink()
        assert b"Two sets." in (tex / name).read_bytes()

    built.write("figures/main.svg", "<svg>by hand</svg>")
    built.write("figures/main.eps", "by hand")
    built.edit("figures/numbers.json", "Two sets.", "Edited.")
    built.edit("figures/other.csv", "theory", "edited")
    mine = "main.pdf", "main.png", "main.svg", "main.eps", "numbers.json", "other.csv"
    before = {name: (figures / name).read_bytes() for name in mine}
    built.build("all", "figures/main.eps", "--delete-all-output")
    assert {path.name: path.read_bytes() for path in figures.iterdir()} == before
    assert (figures / "main.pdf").is_symlink()


def test_a_link_to_another_figure_does_not_overwrite_it(built, monkeypatch):
    monkeypatch.chdir(built.root)
    before = built.published(), built.published("other")
    (built.root / "figures/main.pdf").unlink()
    (built.root / "figures/main.pdf").symlink_to("other.pdf")
    published_figures.publish("main", plan(Project(), "main").key)
    assert (built.published(), built.published("other")) == before
    assert (built.root / "figures/kept/main.pdf").is_symlink()


def test_edited_numbers_and_an_edited_ledger_are_kept(empty, monkeypatch):
    empty.figure("main", "numbers: {}")
    found = {"x": {"value": 0.25, "stderr": None, "digits": 2}, "settings": {"text": ""}}
    monkeypatch.setattr(numbers, "published_record", lambda name: {"numbers": found})
    numbers.write(Project())
    numbers.TEX.unlink()
    found["x"]["value"] = 0.5
    numbers.write(Project())
    assert not kept(empty)
    empty.edit(numbers.JSON, "0.5", "0.75")
    numbers.write(Project())
    assert b"0.75" in kept(empty)["numbers.json"]
    assert "0.5" in numbers.JSON.read_text()

    ledger.publish([])
    empty.edit(ledger.FILES["md"], "# Claims", "# Claims, with my remark")
    empty.edit(ledger.FILES["json"], '"claims": []', '"claims": ["mine"]')
    edited = {path.name: path.read_bytes() for path in ledger.FILES.values()}
    ledger.publish([])
    monkeypatch.setattr(ledger, "compose", lambda parts: {"md": b"newer", "json": b"{}"})
    ledger.publish([])
    assert kept(empty, "results") == edited


@pytest.mark.slow
def test_the_gallery_escapes_captions_and_replaces_only_its_own_files(built):
    for file in "README.md", "previews/photo.png", "previews/main.png":
        built.write(f"figures/{file}", "mine")
    built.edit("config/figures/main.yaml", "Two sizes.", "'<script> *x* costs $5, $x_1$'")
    built.write("config/config.yaml", "lists: {some: [main]}\nlist_titles: {some: A source}\n")
    built.build("gallery")
    page = (built.root / "figures/README.md").read_text()
    assert r"\<script\> \*x\* costs \$5, $`x_1`$" in page
    assert "## A source\n\n### [main](../config/figures/main.yaml)" in page
    assert "$`N = 100`$, 2 runs" in page
    assert (built.root / "figures/previews/other.png").is_file()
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


@pytest.mark.slow
def test_a_failure_to_publish_leaves_all_earlier_files(built):
    before = built.published()
    built.edit("config/figures/main.yaml", "Two sizes.", "Two sets.")
    built.write("full/sitecustomize.py", FULL_DISK)
    built.environment["PYTHONPATH"] = f"{REPOSITORY / 'lib'}:{built.root / 'full'}"
    built.fresh_python = True
    outcome = built.attempt()
    assert outcome.status != 0
    assert "error: figures/main.svg: No space left on device. Free some space" in outcome.text
    assert built.published() == before
    assert not list(built.root.glob("figures/.*"))
    assert Sandbox(built.root).build().counts == {"publish": 1}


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
        published_figures.publish("main", plan(Project(), "main").key)
    assert built.published() == built.published("other")
