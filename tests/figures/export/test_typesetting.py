"""numbers.tex and the figures, in documents that TeX compiles."""

import io
import json
import subprocess
import unicodedata
from pathlib import Path

import matplotlib
import numpy as np
import pypdf
import pytest
from matplotlib.figure import Figure
from PIL import Image

from learndyn.audit import manuscript, reading
from learndyn.audit.command import Audit
from learndyn.exceptions import InputError
from learndyn.figures.export.latex import as_latex
from learndyn.figures.spec.project import Project
from learndyn.pipeline.cache import checksums
from learndyn.pipeline.cache.records import encode
from learndyn.pipeline.jobs import formats
from learndyn.pipeline.publishing import numbers
from sandbox import REPOSITORY, needs_latex

pytestmark = needs_latex
SAMPLE = REPOSITORY / "tests/audit/release/format2/stored/sample.pdf"
NUMBERS = {
    "final": {"value": 0.1234, "stderr": None, "digits": 3},
    "E_g": {"value": 2.5e-7, "stderr": 3e-8, "digits": 2},
    "unused": {"value": 7.0, "stderr": None, "digits": 1},
}


@pytest.fixture
def typeset(empty, monkeypatch):
    """Compile a document that has numbers.tex at NUMBERS in its source, and return its text."""
    empty.figure("main", "numbers: {}")

    def run(source, entries=NUMBERS, engine="pdflatex"):
        monkeypatch.setattr(numbers, "published_record", lambda name: {"numbers": entries})
        numbers.write(Project())
        empty.write("a.tex", source.replace("NUMBERS", r"\input{figures/numbers}"))
        command = [engine, "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise RuntimeError(done.stdout[-1500:])
        text = subprocess.check_output(["pdftotext", "a.pdf", "-"], text=True)
        return " ".join(unicodedata.normalize("NFKC", text).split())

    return run


def document(body, preamble="NUMBERS", kind="article"):
    return rf"\documentclass{{{kind}}}{preamble}\begin{{document}}{body}\end{{document}}"


@pytest.mark.parametrize(
    ("kind", "body", "times"),
    [
        ("revtex4-2", r"\section{To \result{main.final}} Text", 1),
        ("amsart", r"\title{To \result{main.final}}\maketitle a\newpage b\newpage c", 3),
        ("book", r"\chapter{To \result{main.final}} a\newpage b", 2),
    ],
)
def test_a_result_works_in_headings_that_are_set_in_capitals(typeset, kind, body, times):
    text = typeset(document(body, r"NUMBERS\usepackage{hyperref}", kind))
    assert text.count("0.123") == times
    assert manuscript.search(Path("a.pdf")).quoted == {("main.final", "0.123")}
    assert "Token not allowed" not in Path("a.log").read_text("latin-1")


def test_names_that_capitals_would_confuse_are_refused(typeset):
    Path("config/figures/main.yaml").rename("config/figures/A.yaml")
    with pytest.raises(InputError, match=r"confuses A\.q and A\.Q"):
        typeset("", {"q": NUMBERS["final"], "Q": NUMBERS["unused"]})


@pytest.mark.parametrize(
    ("preamble", "engine"),
    [
        (r"\newtheorem{result}{Result}NUMBERS", "pdflatex"),
        (r"NUMBERS\newtheorem{result}{Result}", "lualatex"),
    ],
)
def test_bare_values_beside_a_theorem_named_result(typeset, preamble, engine):
    body = r"""\begin{result}Twice \learndynresult{main.final} is
        \fpeval{2 * \learndynvalue{main.final}}.\end{result}
        \num{\learndynvalue{main.E_g}} and \num{\learndynstderr{main.E_g}}"""
    text = typeset(document(body, r"\usepackage{siunitx,xfp}" + preamble), engine=engine)
    assert "Result 1 Twice 0.123 is 0.246" in text
    assert "2.5×10−7and0.3×10−7" in text.replace(" ", "")  # noqa: RUF001
    quoted = {("main.final", "0.123"), ("main.E_g", "2.5e-7 +/- 0.3e-7")}
    assert manuscript.search(Path("a.pdf")).quoted == quoted


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (r"\fpeval{\learndynvalue{main.fnial}}", "NoResultIsNamed"),
        (r"\learndynstderr{main.final}", "ThisResultHasNoStandardError"),
    ],
)
def test_a_missing_bare_value_stops_latex(typeset, body, words):
    with pytest.raises(RuntimeError, match=words):
        typeset(document(body))


def test_any_caption_compiles_without_a_package(typeset):
    rng = np.random.default_rng(0)
    pieces = [*"x2{}^_'[]()| η₀⁻é中%&", r"\max", r"\frac", r"\sqrt", r"\left", r"\right", r"\big"]
    pieces += [r"\text{", r"\hat", r"\mathrm", r"\boldsymbol", r"\mathbb{R}", r"\operatorname"]
    pieces += [r"\,", r"\langle", r"\sum", r"\left(x\right)", "{x}"]
    random = [f"${''.join(rng.choice(pieces, rng.integers(1, 7)))}$" for _ in range(2000)]
    assert sum(as_latex(each).startswith(r"\ensuremath") for each in random) > 400
    blocks = [*range(1, 0x500), *range(0x1E00, 0x1F00), *range(0x2000, 0x2300), 0xFEFF, 0x1F600]
    captions = [
        "$\\eta_\\max$, $\\text{rate η}$, η₀, 10⁻³, ϵ, 5\N{THIN SPACE}mm, Erdős, Dąb, 中.",
        *random,
        *map(chr, blocks),
    ]
    entries = {f"c{i}": {"text": each} for i, each in enumerate(captions)}
    text = typeset(document("\n\n".join(rf"\result{{main.{name}}}" for name in entries)), entries)
    assert text.replace(" ", "").startswith("ηmax,rateη,η0,10−3,ε,5mm,Erd")  # noqa: RUF001
    assert "[U+4E2D]" in text
    assert "[U+0105]" not in text


def test_bold_and_blackboard_letters_keep_their_fonts(typeset):
    typeset(document(r"\result{main.c}"), {"c": {"text": r"$\boldsymbol{\eta} \in \mathbb{R}$"}})
    fonts = pypdf.PdfReader("a.pdf").pages[0]["/Resources"]["/Font"].values()
    assert {each["/BaseFont"].partition("+")[2] for each in fonts} >= {"CMMIB10", "MSBM10"}


def audited(path):
    audit = Audit(None, show_records=True, show=None)
    audit.add(Path(path))
    return audit


def test_the_audit_reads_or_explains_pdfs_from_other_programs(typeset, tmp_path, monkeypatch):
    body = rf"\includegraphics{{{SAMPLE}}}"
    typeset(document(body, r"\pdfobjcompresslevel=0\usepackage{graphicx}"))
    newer = Path("a.pdf").read_bytes().replace(b"/PTEX.", b"/PTEX_")
    (tmp_path / "newer.pdf").write_bytes(newer)
    rewrite = ["gs", "-q", "-sDEVICE=pdfwrite", "-o", tmp_path / "Ghostscript.pdf", "a.pdf"]
    subprocess.run(rewrite, check=True)
    typeset(document(body, r"\usepackage{graphicx}"), engine="xelatex")
    Path("a.pdf").rename(tmp_path / "XeLaTeX.pdf")
    suppressed = r"\pdfsuppressptexinfo=-1 \usepackage{graphicx}NUMBERS"
    typeset(document(body + r"\result{main.final}", suppressed))
    Path("a.pdf").rename(tmp_path / "pdfsuppressptexinfo.pdf")

    monkeypatch.chdir(tmp_path)
    (found,) = audited("newer.pdf").report["files"]
    assert (found["verdict"], Path(found["figure"]).name) == ("read", "sample.pdf")
    for cause in "Ghostscript", "XeLaTeX", "pdfsuppressptexinfo":
        audit = audited(f"{cause}.pdf")
        (found,) = audit.report.get("manuscripts") or audit.report["files"]
        assert (audit.exit_code(), found["verdict"]) == (5, "unreadable")
        assert cause in found["causes"][0]


def test_a_record_longer_than_the_buffer_of_pdftex(typeset):
    record = reading.read(SAMPLE).record
    rows = json.dumps(np.linspace(0, 1, 300_000).tolist())
    text = encode({**record, "warnings": [rows], "seal": checksums.BLANK})
    assert len(text) > 5e6
    figure = Figure(figsize=(2, 2))
    figure.text(0.1, 0.5, "drawn")
    data = formats.save(figure, "pdf", "long", "", text)
    assert data == formats.save(figure, "pdf", "long", "", text)
    Path("long.pdf").write_bytes(data)
    found = reading.read(Path("long.pdf"))
    assert (found.damage, found.record["warnings"]) == (None, [rows])
    assert "drawn" in typeset(document(r"\includegraphics{long.pdf}", r"\usepackage{graphicx}"))
    (picture,) = manuscript.search(Path("a.pdf")).pictures
    assert reading.included(picture.record).record == found.record


@pytest.mark.parametrize("case", ["plain", "twinx", "transparent", "no frame"])
def test_an_eps_looks_like_the_png(case):
    figure = Figure(figsize=(3, 2))
    axes = figure.subplots()
    axes.plot([0, 1], [0.5, 0.5], color="red", linewidth=8)
    axes.fill_between([0, 1], 0, 0.6, color="green", alpha=0.2)
    upper = axes.twinx() if case == "twinx" else axes
    upper.fill_between([0.3, 1], 0.2, 1, color="blue", alpha=0.2)
    axes.set_frame_on(case != "no frame")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100)
    with matplotlib.rc_context({"savefig.transparent": case == "transparent"}):
        eps = formats.save(figure, "eps", "band", "", "{}")
    command = ["gs", "-q", "-dEPSCrop", "-r100", "-sDEVICE=png16m", "-o", "-", "-"]
    shown = io.BytesIO(subprocess.run(command, input=eps, capture_output=True, check=True).stdout)
    want, got = (np.asarray(Image.open(each).convert("RGB"), float) for each in (png, shown))
    assert np.mean(np.abs(want - got).max(axis=2) > 60) < 0.08  # the edges of text and lines
    for pixels in want, got:
        assert np.sum((pixels[..., 0] > 190) & (pixels[..., 1] < 30)) > 2000  # the curve
