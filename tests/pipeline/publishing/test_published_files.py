"""The files that a build writes."""

import json
import xml.etree.ElementTree as ET

import pypdf
import pytest
import xarray as xr
from PIL import Image

import learndyn as ld
from learndyn.notices import COMPILING
from sandbox import Sandbox


@pytest.mark.slow
def test_the_bytes_depend_neither_on_folder_order_cores_nor_compiler_cache(built, tmp_path):
    twin = Sandbox.create(tmp_path / 'Jo\'s "new" paper')
    twin.add_small_figures()
    twin.environment["NUMBA_CACHE_DIR"], twin.fresh_python = str(tmp_path / "empty"), True
    twin.write("matplotlibrc", "lines.linewidth: 9\naxes.facecolor: red\n")
    twin.build("figures/other.pdf", "-c1")
    assert twin.build("-c5").text.count(COMPILING) == 1  # although two simulations wait for it
    assert len(twin.cached()) == 15
    assert twin.cached() == built.cached()
    assert all(twin.published(name) == built.published(name) for name in ("main", "other"))

    twin.edit("config/figures/main.yaml", "seed: 0", "seed: 1")
    assert COMPILING not in twin.build().text

    second = Sandbox.create(tmp_path / "second")
    second.add_small_figures()
    second.environment, second.fresh_python = twin.environment, True
    assert COMPILING not in second.build().text
    second.write("program.py", "import learndyn as ld\nld.solve(ld.Perceptron(), 1)\n")
    assert second.attempt(module="program").text == ""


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


def test_the_table_holds_the_numbers_that_solve_and_simulate_give(template):
    rows = template.table()
    assert ",".join(rows[0]) == "panel,curve,source,quantity,x,y,value,stderr"
    last = {
        row["source"]: row
        for row in rows
        if (row["curve"], row["quantity"], row["x"]) == ("Q0 = 1, alpha = 4", "E_tr", "2.0")
    }
    model = ld.Perceptron(alpha=4, gamma=0.5, teacher={"flip": 0.2})
    runs = ld.simulate(model, 2, N=100, runs=2).E_tr.values.ravel()
    assert float(last["theory"]["value"]) == ld.solve(model, 2).E_tr.item()
    assert abs(float(last["simulation"]["value"]) - runs.mean()) < 1e-12
    assert abs(float(last["simulation"]["stderr"]) - runs.std(ddof=1) / 2**0.5) < 1e-12
    assert last["theory"]["stderr"] == last["theory"]["y"] == ""
