"""What a build leaves behind."""

import json
import xml.etree.ElementTree as ET

import pypdf
import xarray as xr
from PIL import Image

import learndyn as ld
from sandbox import Sandbox

EXAMPLE = """\
caption: A larger training set closes the gap between the two errors.
network: perceptron
model: {rule: hebb, gamma: 0.5, teacher: {flip: 0.2}}
time: {stop: 10}
simulation: {N: 2000, runs: 8}
panels:
  - plot: curves
    show: [E_g, E_tr]
    sweep: {alpha: [0.5, 4]}
"""


def products(project):
    paths = [*project.root.glob("figures/*"), *project.root.glob("results/runs/*/*")]
    return {path.relative_to(project.root): path.read_bytes() for path in paths}


def test_clean_builds_give_identical_bytes(built, tmp_path):
    twin = Sandbox.create(tmp_path / 'Jo\'s "new" paper')
    twin.add_small_figures()
    twin.environment["NUMBA_CACHE_DIR"] = None
    twin.write("matplotlibrc", "lines.linewidth: 9\naxes.facecolor: red\n")
    twin.build("--cores", "1")
    assert len(products(twin)) == 13
    assert products(twin) == products(built)


def test_every_file_holds_its_record(built):
    figures = built.root / "figures"
    with Image.open(figures / "main.png") as image:
        text = image.info["learndyn"]
    pdf = pypdf.PdfReader(figures / "main.pdf")
    others = pdf.metadata["/learndyn"], ET.parse(figures / "main.svg").findtext(".//{*}source")
    assert all(
        json.loads(other) | {"seal": 0} == json.loads(text) | {"seal": 0} for other in others
    )
    assert pdf.metadata.subject == "Two sizes."
    fonts = pdf.pages[0]["/Resources"]["/Font"].values()
    assert {font.get_object()["/Subtype"] for font in fonts} == {"/Type0"}

    record = json.loads(text)
    assert (record["format"], record["name"], len(record["runs"])) == (3, "main", 4)
    assert "matplotlib" in record["libraries"]
    assert str(built.root.parent) not in text
    for key, run in record["runs"].items():
        stored = xr.load_dataset(built.root / f"results/runs/{run['request']['kind']}/{key}.nc")
        assert json.loads(stored.attrs["learndyn"]) == run
        assert run["request"]["model"]["gamma"] == 0.5
        assert any(module.endswith(run["request"]["method"]) for module in run["code"])


def test_the_example_builds_and_its_table_holds_the_library_s_numbers(empty):
    empty.figure("mine", EXAMPLE)
    empty.build("figures/mine.pdf")
    rows = empty.table("mine")
    assert ",".join(rows[0]) == "panel,curve,source,quantity,x,y,value,stderr"
    last = {
        row["source"]: row
        for row in rows
        if (row["curve"], row["quantity"], row["x"]) == ("alpha = 4", "E_tr", "10.0")
    }
    model = ld.Perceptron(alpha=4, gamma=0.5, teacher={"flip": 0.2})
    runs = ld.simulate(model, 10, N=2000, runs=8).E_tr.values.ravel()
    assert float(last["theory"]["value"]) == ld.solve(model, 10).E_tr.item()
    assert abs(float(last["simulation"]["value"]) - runs.mean()) < 1e-12
    assert abs(float(last["simulation"]["stderr"]) - runs.std(ddof=1) / 8**0.5) < 1e-12
    assert last["theory"]["stderr"] == last["theory"]["y"] == ""


def test_the_gallery_keeps_captions_as_text(built):
    built.edit("config/figures/main.yaml", "Two sizes.", "'<script> *x* costs $5, $x_1$'")
    built.write("config/config.yaml", "lists: {some: [main]}\nlist_titles: {some: A source}\n")
    built.build("gallery")
    page = (built.root / "figures/README.md").read_text()
    assert r"\<script\> \*x\* costs \$5, $`x_1`$" in page
    assert "## A source\n\n### [main](../config/figures/main.yaml)" in page
    assert "$`N = 100`$, 2 runs" in page
    assert sorted(p.name for p in built.root.glob("figures/previews/*")) == [
        "main.png",
        "other.png",
    ]
