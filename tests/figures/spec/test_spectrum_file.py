"""The eigenvalues of a model's inputs, from the user's CSV file."""

import numpy as np
import pytest

import learndyn as ld
from learndyn.audit.extract import figure_file

FIGURE = """\
network: committee
model: {K: 1, M: 1, activation: linear, spectrum: {values: %s}}
time: [1]
panels: [{plot: curves}]
"""
FILE = "{file: e.csv, column: value}"


def eigenvalues(found):
    (run,) = found.runs.values()
    return run.request.model.spectrum.values


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("value\n2.5\n0.0001\n", {}),
        ('\ufeff\r\nmode, Value \r\n1,"2.5"\r\n\r\n2,1E-4\r\n3,\r\n', {}),
        ("PCA\nj;value\n1;2,5\n2;1e-4\n", {"separator": ";", "decimal": ",", "header_row": 2}),
        ("value\n2,5\n0,0001\n", {}),
        ("2.5\n1e-4\n", {"column": "$1"}),
    ],
)
def test_common_formats_of_the_file_are_read(empty, planned, text, keys):
    empty.write("e.csv", text)
    given = {"file": "e.csv", "column": "value", **keys}
    assert eigenvalues(planned(FIGURE % given)) == (2.5, 1e-4)
    listed = ld.Committee(K=1, M=1, spectrum={"values": [2.5, 1e-4]})
    assert ld.Committee(K=1, M=1, spectrum={"values": given}) == listed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "the file e.csv is missing"),
        ("values\n1\n", "unknown column 'value'; did you mean 'values'"),
        ("2.5\n1\n", "may also give a position"),
        ("value\n1\n-1e-3\n", "row 3: an eigenvalue cannot be negative"),
        ("j,value\n1,1\n2,\n3,1\n", "row 3: the value is missing"),
        ("value\n2,500\n", "it is 2500 with decimal: '.', or 2.5 with decimal: ','"),
        ("j,value\n1,\n", "e.csv has no numbers"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(empty, refused, text, words):
    if text:
        empty.write("e.csv", text)
    message = refused(FIGURE % FILE)
    assert words in message
    assert message.startswith("config/figures/main.yaml, line 2: model.spectrum.values")
    with pytest.raises(ValueError, match=words):
        ld.Committee(K=1, M=1, spectrum={"values": {"file": "e.csv", "column": "value"}})


def test_an_eigenvalue_that_rounding_made_negative_is_zero(empty, planned):
    values = np.array([-2.5e-17, 0.5, 2])
    np.save("e.npy", values)
    assert eigenvalues(planned(FIGURE % "{file: e.npy, column: $1}")) == (0, 0.5, 2)
    assert ld.Committee(K=1, M=1, spectrum={"values": values}).spectrum.values == (0, 0.5, 2)
    with pytest.raises(ValueError, match=r"values\[2\]: an eigenvalue cannot be negative"):
        ld.Committee(K=1, M=1, spectrum={"values": [1e-20, -1e-20]})


def test_a_bare_path_is_refused_with_the_right_syntax(refused):
    assert "write {file: e.csv, column: ...}" in refused(FIGURE % "e.csv")


def test_runs_are_keyed_by_the_numbers_and_the_figure_by_the_file(empty, planned):
    found = []
    for text in "j,value\n1,2\n", "j,value\r\n1,2\r\n", "j,value\n7,2\n", "j,value\n1,3\n":
        empty.write("e.csv", text)
        found.append(planned(FIGURE % FILE))
    first, crlf, beside, edited = found
    assert first.key == crlf.key != beside.key != edited.key
    assert first.runs.keys() == beside.runs.keys() == planned(FIGURE % "[2]").runs.keys()
    assert first.runs.keys() != edited.runs.keys()


def test_a_phase_may_read_a_file_and_the_extracted_figure_names_it(empty, planned):
    empty.write("e.csv", "value,2\n1,3\n2,4\n")
    later = "}, phases: [{from: 0.5, spectrum: {values: {file: e.csv, column: '2'}}}]"
    found = planned(FIGURE.replace("%s}", FILE + later))
    (run,) = found.runs.values()
    assert [stage.bands.values for _, stage in run.request.model.stages] == [(1, 2), (3, 4)]
    text = figure_file({**found.recipe, "runs": {k: run.recipe for k, run in found.runs.items()}})
    assert "#   e.csv" in text
    assert planned(text).runs.keys() == found.runs.keys()


@pytest.mark.slow
def test_an_edit_rebuilds_and_the_pdf_recomputes_without_the_file(empty, tmp_path):
    empty.write("e.csv", "value\n1\n2\n")
    empty.figure("main", FIGURE % FILE)
    empty.build("figures/main.pdf")
    before = empty.values("theory")
    empty.edit("e.csv", "2", "3")
    audit = empty.learndyn("audit", "figures/main.pdf")
    assert audit.status == 3
    assert "e.csv changed" in audit.text
    assert empty.build("figures/main.pdf").counts == {"theory": 1, "draw": 1, "publish": 1}
    assert empty.values("theory") != before
    lone = type(empty)(tmp_path / "elsewhere")
    lone.write("main.pdf", empty.published()["pdf"])
    again = lone.learndyn("audit", "--recompute", "main.pdf")
    assert again.status == 0, again.text
    assert "eigenvalues of e.csv@" in again.text
