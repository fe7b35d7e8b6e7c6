"""The generated reference page and schema."""

from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from learndyn.figures.spec.reference import coverage, files
from learndyn.figures.spec.schema import figure_schema
from learndyn.runs.registry import lookup
from sandbox import MAIN, REPOSITORY


def test_the_generated_files_are_current():
    for path, text in files().items():
        assert (REPOSITORY / path).read_text(encoding="utf-8") == text, "run: make docs"


def test_the_table_of_methods_follows_the_registry(monkeypatch):
    assert "| `dataset` |  |  | yes |" in coverage("committee", "simulation")
    simulators = lookup.methods("committee", "simulation")
    chain = simulators["chain"]
    monkeypatch.setitem(simulators, "chain", replace(chain, covers=chain.covers | {"momentum"}))
    assert "| `momentum` | yes |  |" in coverage("committee", "simulation")
    assert "| `momentum` |" in files()[Path("docs/reference.md")]


def test_the_schema_accepts_every_figure_and_refuses_typos():
    validator, load = jsonschema.Draft202012Validator(figure_schema()), YAML(typ="safe").load
    for path in (REPOSITORY / "config/figures").glob("*.yaml"):
        assert validator.is_valid(load(path)), path.name
    for old, new in ("gamma", "gama"), ("runs", "rums"), ("show", "shwo"), ("hebb", "heb"):
        with pytest.raises(jsonschema.ValidationError):
            validator.validate(load(MAIN.replace(old, new)))
