"""Data files as people, spreadsheets and libraries save them are read correctly or refused."""

import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from learndyn.audit.extract import figure_file

FIGURE = "panels: [{plot: curves, curves: [{data: {file: %s, %s}}]}]"
NAMES = "x: t, y: error, stderr: se"
POSITIONS = "x: $1, y: $2, stderr: $3"
POINTS = [1, 1e4], [0.5, 0.25], [0.1, 0]


def points_of(figure):
    data = figure.recipe["layout"]["panels"][0]["curves"][0]["data"]
    return tuple(data[key] for key in ("x", "y", "stderr") if data[key])


@pytest.fixture
def read(planned):
    return lambda keys, file="d.csv": points_of(planned(FIGURE % (file, keys)))


@pytest.mark.parametrize(
    "text",
    [
        "t,error,se\n1,0.5,0.1\n10000,0.25,0\n",
        "t,error,se\r1,0.5,0.1\r1E+4,0.25,0",
        '\ufeff\r\n T ,Error,SE,note\r\n,,,\r\n"1", .5 ,0.1,"a, b"\r\n\r\n1e4,0.25,0,,\r\n',
        "My data\nt;error;se\n1;0,5;0,1\n10.000;0,25;0\n",
        'sep=,\nt,error,se\n1,0.5,0.1\n"10,000",0.25,0\n',
        "t\terror\tse\n1\t0,5\t0,1\n10\xa0000\t0,25\t0\n",
        "t\terror se\n 1 \t 0.5\t\t0.1\n1e4 0.25\t0 \n",
        "# error and se against t\n#t error se\n1 0.5 0.1 # first\n# 2 9 9\n0.1D+05 0.25 0\n",
        "error, se against t\nt error se\n1 0.5 0.1\n1e4 0.25 0\n",
        "#\tt\terror\tse\n1\t0.5\t0.1\n1e4\t0.25\t0\n",
        't,error,se,note\n1,0.5,0.1,"two\n# lines"\n1e4,0.25,0,run #2\0\n',
        "t,error,se,café\n1,0.5,0.1,é\n1e4,0.25,0,\n".encode("cp1252"),
    ],
)
def test_an_unambiguous_table_needs_no_keys(empty, read, text):
    empty.write("d.csv", text)
    assert read(NAMES) == read(POSITIONS) == POINTS


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (
            "x\nt;error;se\n1;0,5;0,1\n1e4;0,25;0",
            NAMES + ", separator: ';', decimal: ',', header_row: 2",
        ),
        ("t\terror\tse\n1\t0.5\t0.1\n1e4\t0.25\t0\n", NAMES + ", separator: Tab"),
        ("# t error se n\n1 0.5 0.1 7\n1e4 0.25 0 7\n", NAMES + ", separator: space"),
        ("# t,error,se\n1,0.5,0.1\n1e4,0.25,0\n", "x: '# t', y: error, stderr: se"),
        ("#,t,error,se\n7,1,0.5,0.1\n8,1e4,0.25,0\n", NAMES),
        (
            "t\terror\tse\n1\t0.5\t0.1\n1e4\t0.25\t0\n".encode("utf-16"),
            NAMES + ", encoding: utf-16",
        ),
        (
            "t,é,se\n1,0.5,0.1\n1e4,0.25,0".encode("cp1252"),
            "x: t, y: é, stderr: se, encoding: cp1252",
        ),
        ("t\terror\tse\n1\t\t0.5\t0.1\n10000\t0.25\t0\n", NAMES),
        ("t,error,se\n1,0.5,0.1\nt,error,se\n1e4,0.25,0\n", NAMES),
        ("t,X,X\n1,0.5,0.1\n1e4,0.25,0\n", "x: t, y: $2, stderr: $3"),
        ("1 0.5 0.1\n1e4 0.25 0\n", POSITIONS),
        ("t,2,1\n1,0.5,0.1\n1e4,0.25,0\n", "x: t, y: 2, stderr: 1"),
    ],
)
def test_keys_select_how_a_table_and_its_header_are_read(empty, read, text, keys):
    empty.write("d.csv", text)
    assert read(keys) == POINTS


def test_files_of_numpy_pandas_and_xarray_keep_every_digit(empty, read):
    table = np.random.default_rng(0).lognormal(0, 20, (50, 3))
    frame, right = pd.DataFrame(table, columns=["t", "E_g", "E_tr"]), tuple(table.T[:2].tolist())
    np.savetxt("plain.txt", table)
    np.savetxt("spaces.txt", table, header="t E_g E_tr")
    np.savetxt("commas.txt", table, header="seed 0\nt E_g E_tr", delimiter=",", footer="end")
    np.savetxt("header.txt", table, header="t, E_g, E_tr")
    frame.to_csv("index.csv")
    frame.to_csv("german.csv", sep=";", decimal=",", index=False)
    frame.to_csv("tabs.tsv", sep="\t")
    np.save("plain.npy", table)
    np.save("records.npy", frame.to_records())
    np.savez("plain.npz", table)
    np.savez_compressed("named.npz", **frame, other=np.eye(3))
    dataset = xr.Dataset({"E_g": ("t", table[:, 1])}, coords={"t": table[:, 0]})
    dataset.to_netcdf("four.nc", engine="netcdf4")
    dataset.to_netcdf("classic.nc", format="NETCDF3_CLASSIC")
    files = [path.name for path in Path().glob("*.*") if re.search(r"txt|sv|np.|nc", path.suffix)]
    assert len(files) == 13
    for file in files:
        assert read("x: $1, y: $2" if "plain" in file else "x: t, y: E_g", file) == right, file


@pytest.mark.parametrize(
    ("text", "columns", "readings"),
    [
        ('t,e\n"1,000",2\n', "x: t, y: e", [([1000], [2]), ([1], [2])]),
        ("t;e\n1.000;2\n", "x: t, y: e", [([1], [2]), ([1000], [2])]),
        ("2,5\n", "x: $1, y: $1", [([2], [2]), ([2.5], [2.5])]),
        ("t\t\te\tf\n1\t\t2\t3\n10\t4\t5\n", "x: t, y: e", [([1, 10], [2, 5]), ([1, 10], [2, 4])]),
        ("# e against t\n# t e f\n1 2 3\n", "x: t, y: e", [([3], [1]), ([1], [2])]),
        ("0,1\n2,3\n", "x: $1, y: $2", [([2], [3]), ([0, 2], [1, 3])]),
    ],
)
def test_the_error_for_an_ambiguous_file_gives_the_keys_for_each_parsing(
    empty, read, refused, text, columns, readings
):
    empty.write("d.csv", text)
    message = refused(FIGURE % ("d.csv", columns))
    key = r"(?:separator|decimal|header_row): (?:'.'|\w+)"
    advised = re.findall(rf"{key}(?: and {key})*", message)
    assert [read(f"{columns}, {keys.replace(' and', ',')}") for keys in advised] == readings


@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        ("t,error,se\n1,0,5,0,1\n", NAMES, "d.csv, row 2, has 5 cells, but the header has 3"),
        ("t,error,se\n1" + ",0" * 30, NAMES, "d.csv is not a table"),
        ("t error se n\n1 2 3 4\n1 3 4\n", NAMES, "row 3, has 3 cells"),
        ("# time step t error se\n1 2 3 4\n", NAMES, "row 2, has 4 cells"),
        ("a, b,t,error,se\n1,2,3,4\n", NAMES, "row 2, has 4 cells"),
        ("Title\nt;eror;se\n1;2;3\n", NAMES, "row 2: unknown column 'error'; did you mean 'eror'"),
        ("t,error,se\n\n1,3d,3\n", NAMES, "d.csv, row 3, column 'error': '3d' is not a number"),
        ("t,error,se\n1,2,3\n#DIV/0!,2,3\n", NAMES, "'#DIV/0!' is not a number"),
        ("t;error;se\n1;0,5;0.25\n", NAMES, "is not a number"),
        ("t;error;se\n1;0,5;3\n", NAMES + ", decimal: .", "not a number with decimal: '.'"),
        ("1,oops,3\n4,5,6\n", POSITIONS, "row 1, column '$2': 'oops' is not a number"),
        ("1,2\n2,3\n", "x: 1, y: 2", "row 1, may hold names or values"),
        ("t,error,se\n1,2,-3\n", NAMES, "row 2: an error cannot be negative"),
        (
            "t,Error,ERROR,se\n1,2,3,4\n",
            NAMES,
            "2 columns are named 'error'. Give the position: $2",
        ),
        ("t,error,se\n", NAMES, "has no numbers"),
        ("t,error,se\n1,nan,3\n", NAMES, "has no row with numbers in all these columns"),
        ('t,error,se,note\n1,2,3,"open\n4,5,6,"shut"\n', NAMES, "Is a quote or a separator"),
        ("t,error,se\n1,2,3\n".encode("utf-16"), NAMES, "is not utf-8 text: set encoding"),
        ("12,2,3\n45,5,6\n".encode("utf-16-le"), POSITIONS, "is not utf-8 text: set encoding"),
        ("t,error,se\n1,2,3\n", NAMES + ", encoding: hex", "encoding: unknown encoding 'hex'"),
        ("t,e\n1,2\n", "x: {formula: t/N}, y: e", "x.formula: N is no column of the file"),
        ("t,e\n1,2\n", "x: {formula: t/}, y: e", "x.formula: at character"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(empty, refused, text, keys, words):
    empty.write("d.csv", text)
    message = refused(FIGURE % ("d.csv", keys))
    assert words in message
    assert message.startswith("config/figures/main.yaml, line 1: panels[1].curves[1].data")
    assert "time.stop" not in message


def test_arrays_that_are_not_columns_are_refused(empty, refused):
    np.savez("d.npz", t=[1, 2], short=[1], wide=np.eye(2), complex=[1j, 2], code=[{}, {}])
    xr.Dataset({"t": ("a", [1, 2]), "e": ("b", [1, 2])}).to_netcdf("d.nc", engine="netcdf4")
    empty.write("cut.nc", Path("d.nc").read_bytes()[:200])
    for file, column, words in [
        ("d.npz", "short", "differ in length: 't' has 2, 'short' has 1"),
        ("d.npz", "wide", "has the shape (2, 2), not one column"),
        ("d.npz", "complex", "not real numbers"),
        ("d.npz", "code", "Object arrays cannot be loaded"),
        ("d.npz", "t, decimal: ','", "decimal: applies only to a text table"),
        ("d.nc", "e", "lie along different dimensions: a, b"),
        ("cut.nc", "e", "cut.nc cannot be read"),
    ]:
        assert words in refused(FIGURE % (file, f"x: t, y: {column}"))


def test_rows_with_a_missing_value_are_left_out_and_counted(empty, planned):
    rows = [
        "1,0.5,0.1,",
        "2,,,7",
        "3,NaN,0.1,",
        "",
        "4,0.3,,",
        "5,inf,1,",
        "#N/A,1,1,",
        "1e4,0.25,0",
    ]
    empty.write("d.csv", "\n".join(["t,error,se,accuracy", *rows]))
    figure = planned(FIGURE % ("d.csv", NAMES))
    assert points_of(figure) == POINTS
    (warning,) = figure.recipe["layout"]["warnings"]
    assert warning.startswith("d.csv: left out 5 of 7 rows")
    assert warning.endswith("(row 3, 4, 6, 7, 8)")


def test_in_formulas_columns_take_precedence_over_the_names_of_the_figure(empty, planned, drawn):
    empty.write("d.csv", "step,train/acc,eta\n100,0.75,2\n200,,2\n400,0.5,3\n")
    columns = "x: {formula: step/N}, y: {formula: (1 - $2)*eta if step > 0 else 0}"
    text = "simulation: {N: 200}\n" + FIGURE % ("d.csv", columns)
    figure = planned(text)
    assert points_of(figure) == ([0.5, 2], [0.5, 1.5])
    assert points_of(planned(figure_file({**figure.recipe, "runs": {}}))) == points_of(figure)
    assert drawn(text)[0].axes[0].get_xlabel() == "step/N"


def test_too_many_rows_are_refused_before_they_are_parsed(empty, refused):
    empty.write("d.csv", "t,error,se\n" + "1,2,3\n" * 1_000_000)
    np.savez_compressed("d.npz", t=np.zeros(7_000_000))
    tracemalloc.start()
    try:
        assert "limit on data_rows" in refused(FIGURE % ("d.csv", NAMES))
        assert "limit on data_mb" in refused(FIGURE % ("d.npz", "x: t, y: t"))
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


def test_planning_without_a_data_file_does_not_import_pandas(empty):
    empty.figure("main", "time: [1]\npanels: [{plot: curves}]")
    code = (
        "import sys; from learndyn.pipeline.planning.plan import plan; "
        "from learndyn.figures.spec.project import Project; "
        "plan(Project({}), 'main'); sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
