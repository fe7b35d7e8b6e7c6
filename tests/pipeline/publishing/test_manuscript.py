"""A real manuscript: REVTeX with chapters, a bibliography, siunitx and a list of figures."""

import json
import subprocess
from pathlib import Path

import pytest

from learndyn.exceptions import InputError
from learndyn.pipeline.publishing import latexmk
from learndyn.pipeline.scaffold import create_project
from sandbox import Sandbox, needs_latex

PAPER = r"""\documentclass[aps,pre]{revtex4-2}
\usepackage{graphicx,siunitx,hyperref}
\input{figures/numbers}
\begin{document}
\title{Errors}\author{A. Author}\maketitle
\listoffigures
\include{chapters/intro}
\input{made}
\bibliography{references}
\end{document}
"""
CHAPTER = r"""\section{Down to \result{first.final}}
As in~\cite{hebb}, the other error is \num{\learndynvalue{other.final}}.
\begin{figure}\includegraphics{figures/first.pdf}\caption{\result{first.caption}}\end{figure}
"""
BIBLIOGRAPHY = "@book{hebb, author={D. Hebb}, title={Behavior}, publisher={Wiley}, year=1949}\n"
FIGURE = "model: {eta: 1}\ntime: {stop: 2}\npanels: [{plot: curves}]\nnumbers: {final: {at: 2}}\n"
OWN_RULE = """
LEARNDYN_MANUSCRIPT_INPUTS += ["made.tex"]
rule table:
    output: "made.tex"
    shell: "echo Made by a rule > {output}"
"""


def text_of(pdf):
    return " ".join(subprocess.check_output(["pdftotext", pdf, "-"], text=True).split())


def article(body):
    return rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"


@needs_latex
@pytest.mark.slow
def test_a_latex_error_fails_every_build_and_the_audit_finds_stale_numbers(tmp_path):
    create_project(tmp_path, empty=True)
    paper = Sandbox(tmp_path)
    paper.write("Snakefile", (tmp_path / "Snakefile").read_text() + OWN_RULE)
    paper.write("paper.tex", PAPER)
    paper.write("chapters/intro.tex", CHAPTER)
    paper.write("references.bib", BIBLIOGRAPHY)
    paper.figure("first", FIGURE + "caption: The first.\n")
    paper.figure("other", FIGURE.replace("eta: 1", "eta: 2"))

    def other():
        table = json.loads((tmp_path / "figures/numbers.json").read_text())
        return f"{table['other.final']['value']:.3f}"

    assert "warning" not in paper.build("paper.pdf").text
    text, old = text_of(tmp_path / "paper.pdf"), other()
    for words in f"As in [1], the other error is {old}", "D. Hebb", "Made by a rule", "DOWN TO 0.":
        assert words in text
    assert text.count("The first.") == 2
    assert "Nothing to be done" in paper.build("paper.pdf").text

    paper.edit("config/figures/other.yaml", "eta: 2", "eta: 0.2")
    audit = paper.learndyn("audit", "paper.pdf")
    assert (audit.status, audit.text.splitlines()[0]) == (3, "paper.pdf: stale")
    for words in f"other.final = {old}: stale", "model.eta: 2 -> 0.2", "first.pdf: current":
        assert words in audit.text

    paper.edit("chapters/intro.tex", r"\section", r"\sectoin")
    for _ in range(2):
        failed = paper.attempt("paper.pdf")
        assert failed.status != 0
        assert r"l.1 \sectoin" in failed.text
    assert text_of(tmp_path / "paper.pdf") == text
    audit = paper.learndyn("audit", "paper.pdf", "--json")
    (found,) = json.loads(audit.text)["manuscripts"]
    stale = {each["name"]: each["causes"] for each in found["numbers"] if each["causes"]}
    assert (audit.status, stale) == (3, {"other.final": [f"it is now {other()}"]})

    paper.edit("chapters/intro.tex", r"\sectoin", r"\section")
    paper.build("paper.pdf")
    assert f"the other error is {other()}" in text_of(tmp_path / "paper.pdf")
    audit = paper.learndyn("audit", "paper.pdf", "--recompute")
    assert (audit.status, audit.text.splitlines()[0]) == (0, "paper.pdf: current")
    assert "code of learndyn" not in audit.text


@needs_latex
def test_a_change_to_any_file_that_latex_reads_makes_the_paper_stale(empty):
    tex = Path("my text/main.tex")
    body = r"\input{parts/one}\InputIfFileExists{extra}{}{}\cite{hebb}"
    empty.write(tex, article(body + r"\bibliographystyle{plain}\bibliography{refs}"))
    empty.write("my text/parts/one.tex", "One")
    with pytest.raises(InputError, match="does not compile"):
        latexmk.compile_paper(tex)
    empty.write("my text/refs.bib", BIBLIOGRAPHY.replace("hebb", "other"))
    assert any("Citation `hebb'" in each for each in latexmk.compile_paper(tex))
    for file, content, words in [
        ("refs.bib", BIBLIOGRAPHY, "Behavior"),
        ("refs.bib", BIBLIOGRAPHY.replace("Behavior", "Synapses"), "Synapses"),
        ("parts/one.tex", "Two", "Two"),
        ("extra.tex", "Extra", "Extra"),
        ("latexmkrc", "$pdf_mode = 4;", "Extra"),
    ]:
        assert latexmk.is_current(tex)
        empty.write(f"my text/{file}", content)
        assert not latexmk.is_current(tex), file
        assert latexmk.compile_paper(tex) == []
        assert words in text_of("my text/main.pdf")
    assert b"LuaTeX" in Path("my text/main.pdf").read_bytes()


@needs_latex
def test_an_error_in_the_bibliography_is_named_and_does_not_affect_the_next_compile(empty):
    empty.write("a.tex", article(r"\cite{hebb}\bibliographystyle{plain}\bibliography{refs}"))
    for title, words in (r"\nosuch}", "Undefined control sequence"), ("B} x", "of file refs.bib"):
        empty.write("refs.bib", BIBLIOGRAPHY.replace("Behavior}", title))
        with pytest.raises(InputError, match=words):
            latexmk.compile_paper(Path("a.tex"))
    empty.write("refs.bib", BIBLIOGRAPHY)
    assert latexmk.compile_paper(Path("a.tex")) == []


def test_without_latexmk_one_line_says_what_to_install(empty, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"^compiling a.tex needs latexmk: .*apt install.*$"):
        latexmk.check_installed(Path("a.tex"))


def test_a_new_project_commits_its_figures(tmp_path):
    create_project(tmp_path, empty=True)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    files = "figures/first.pdf", "figures/numbers.tex", "figures/draft/first.pdf", "results/a"
    ignored = subprocess.check_output(["git", "check-ignore", *files], cwd=tmp_path, text=True)
    assert ignored.split() == list(files[2:])
