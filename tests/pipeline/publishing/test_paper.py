"""A paper around the figures: its numbers, its further formats, and its audit."""

import json
import shutil
import subprocess

import pypdf
import pytest
from PIL import Image

from learndyn.pipeline.scaffold import create_project
from sandbox import REPOSITORY, Sandbox, needs_latex

pytestmark = pytest.mark.slow

FILE = "config/figures/first.yaml"
CAPTION = r"50% & a_b # \input{x} ~ <λ> Cramér–Rao, $\sqrt{\eta} \propto t^{-1/2}$, $\write{x}$"  # noqa: RUF001
EVERY_FEATURE = """\
caption: Spare units raise the error.
network: committee
parameters: {load: 0.5}
model: {K: 2, M: 2, eta: {formula: load/K}, label_noise: 0.1, perturbation: 0.2}
time: {stop: 5}
simulation: {N: 500, runs: 4}
legend: shared
panels:
  - plot: curves
    show: [E_g, {formula: E_p - E_g, label: noise}]
    sweep: {load: [0.5, 1]}
    summary: median
    guides: [{formula: 0.3/(1 + t), label: $1/t$}]
    marks: [{y: 0.01, label: goal}, {x: 2}, {x: 3, y: 0.1, label: plateau}]
  - plot: curves
    curves:
      - {label: descent, color: C2, marker: s}
      - {label: measured, data: {file: data/mine.csv, x: t, y: error, stderr: se}}
      - label: mean
        theory: null
        experiment: {file: config/examples/averaging.py, function: train, parameters: {window: 1}}
numbers:
  final: {panel: b, curve: descent, quantity: E_g, at: 5}
"""


@pytest.fixture
def paper(tmp_path):
    create_project(tmp_path / "paper", empty=True)
    return Sandbox(tmp_path / "paper")


def numbers(project):
    return json.loads((project.root / "figures/numbers.json").read_text())


def page(project):
    return pypdf.PdfReader(project.root / "paper.pdf").pages[0].extract_text()


@needs_latex
def test_an_edit_makes_the_paper_stale_and_one_build_updates_it(paper, tmp_path):
    paper.edit(FILE, "A perceptron learns from noisy labels.", f"'{CAPTION}'")
    paper.build("paper.pdf")
    before = numbers(paper)
    assert before["first.caption"] == {"text": CAPTION}
    assert "50% & a" in page(paper)
    assert "input" in page(paper)
    assert paper.learndyn("audit", "paper.pdf").status == 0

    paper.edit(FILE, "noise: 0.1", "noise: 0.3")
    outcome = paper.learndyn("audit", "paper.pdf", "figures/numbers.tex")
    assert outcome.status == 3
    for words in (
        "page 1, figures/first.pdf: stale",
        "parameters.noise: 0.1 -> 0.3",
        "files: 2 stale",
    ):
        assert words in outcome.text
    paper.build("paper.pdf")
    value = numbers(paper)["first.final"]["value"]
    assert value > 1.5 * before["first.final"]["value"]
    assert f"{value:.3f}"[2:] in page(paper)

    paper.edit(
        "paper.tex", r"\end{document}", r"\newpage\includegraphics{figures/first.png}\end{document}"
    )
    subprocess.run(["lualatex", "-interaction=batchmode", "paper.tex"], cwd=paper.root, check=True)
    referee = Sandbox(tmp_path / "referee")
    referee.write("paper.pdf", (paper.root / "paper.pdf").read_bytes())
    outcome = referee.learndyn("audit", "paper.pdf", "--recompute", "--json")
    report = json.loads(outcome.text)
    (entry,) = report["files"]
    assert (outcome.status, entry["verdict"], entry["page"]) == (0, "read", 1)
    assert {each["outcome"] for each in entry["recomputed"].values()} == {"identical"}
    assert [each["page"] for each in report["without_record"]] == [2]
    assert "not the included bytes" in report["note"]
    assert "flip: 0.3" in referee.learndyn("extract", "paper.pdf").text

    paper.write("paper.tex", (paper.root / "paper.tex").read_text().replace(".final", ".fnial"))
    outcome = paper.attempt("paper.pdf")
    assert outcome.status != 0
    assert "No result is named first.fnial" in outcome.text


def test_eps_tiff_and_numbers_are_never_left_stale(paper):
    paper.figure("broken", "panels: nonsense")
    paper.write("config/style.mplstyle", "savefig.bbox: tight\n")
    extras = [f"figures/{name}" for name in ("first.eps", "first.tiff", "numbers.tex")]
    paper.build(*extras)
    with Image.open(paper.root / extras[1]) as image:
        assert (image.mode, round(image.width / image.info["dpi"][0] * 25.4)) == ("RGB", 86)
    before = [(paper.root / each).read_bytes() for each in extras]
    assert before[0].startswith(b"%!PS-Adobe-3.0 EPSF")

    paper.edit(FILE, "noise: 0.1", "noise: 0.2")
    paper.build("figures/first.pdf")
    assert "files: 8 current" in paper.learndyn("audit").text
    paper.edit(FILE, "noise: 0.2", "noise: 0.1")
    paper.edit(extras[2], "ensuremath{0.1", "ensuremath{0.9")
    assert paper.learndyn("audit", extras[2]).status == 4
    assert "draw" not in paper.build(*extras).counts
    assert [(paper.root / each).read_bytes() for each in extras] == before
    assert "0.9" in (paper.root / "figures/kept/numbers.tex").read_text()


def test_user_rules_may_make_the_eps_and_the_numbers(built):
    rules = """
rule convert:
    input: "figures/{name}.pdf"
    output: "figures/{name}.eps"
    shell: "echo mine > {output}"
rule numbers:
    output: "figures/numbers.tex"
    shell: "echo mine > {output}"
"""
    built.write("Snakefile", (built.root / "Snakefile").read_text() + rules)
    built.build("figures/main.eps", "figures/numbers.tex", "all")
    for name in "main.eps", "numbers.tex":
        assert (built.root / "figures" / name).read_text() == "mine\n"


def test_changed_data_and_libraries_of_an_experiment_are_audited_and_rebuilt(empty):
    shutil.copytree(REPOSITORY / "config/examples", empty.root / "config/examples")
    empty.edit(
        "config/examples/averaging.py",
        "import numpy as np",
        "import numpy as np\nimport helper",
    )
    empty.write("site-packages/helper/__init__.py", "")
    empty.write("site-packages/helper-1.dist-info/top_level.txt", "helper\n")
    empty.write("site-packages/helper-1.dist-info/METADATA", "Name: helper\nVersion: 1\n")
    empty.environment["PYTHONPATH"] = f"{REPOSITORY / 'lib'}:{empty.root / 'site-packages'}"
    empty.write("data/mine.csv", "t,error,se\n1,0.3,0.01\n")
    empty.figure("main", EVERY_FEATURE)
    assert "warning" not in empty.build().text
    assert empty.values("data") == ["0.3"]
    assert numbers(empty)["main.final"]["stderr"] is None

    empty.edit("data/mine.csv", "0.3", "0.4")
    empty.edit("site-packages/helper-1.dist-info/METADATA", "Version: 1", "Version: 2")
    outcome = empty.learndyn("audit", "figures/main.pdf", "--recompute")
    assert outcome.status == 7
    for words in "file data/mine.csv changed", "library helper: 1 -> 2", "pass it with --code":
        assert words in outcome.text
    assert empty.build().counts == {"simulation": 1, "draw": 1, "publish": 1}
    (empty.root / "data/mine.csv").rename(empty.root / "data/gone.csv")
    outcome = empty.learndyn(
        "audit", "figures/main.pdf", "--recompute", "--code", "config/examples/averaging.py"
    )
    assert "recomputed: 6 identical" in outcome.text
