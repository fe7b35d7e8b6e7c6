"""Writes the reference pages and the schema from the code: ``make docs``."""

import inspect
import json
import re
import typing
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import learndyn
from learndyn.figures.layout import Mark
from learndyn.figures.spec.data import DataSpec
from learndyn.figures.spec.figure import OWN, PANELS, FigureFile
from learndyn.figures.spec.guides import OwnGuide
from learndyn.figures.spec.numbers import NumberSpec
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.quantities import Derived
from learndyn.figures.spec.schema import figure_schema, meanings
from learndyn.figures.spec.scope import parts
from learndyn.figures.spec.sections import Layer
from learndyn.models.base import Frozen
from learndyn.models.experiment import Experiment
from learndyn.models.grid import Grid
from learndyn.models.limits import Limits
from learndyn.models.options import SimulationOptions, TheoryOptions
from learndyn.models.spectrum import EigenvalueFile
from learndyn.runs.registry import lookup


def _default(field: Any) -> str:
    value = field.default
    if field.is_required():
        return "required"
    if isinstance(value, Frozen):
        value = getattr(value, "name", None)
    if value is None or value in ("", {}, (), ({},), (None, None)):
        return ""
    if isinstance(value, bool | tuple):
        return f"`{json.dumps(value)}`".replace('"', "")
    return f"`{value:g}`" if isinstance(value, float) else f"`{value}`"


def _inherited(own: type[Frozen], usual: type[Frozen]) -> list[str]:
    """Return the keys that mean for one network what they do for all."""
    told = meanings(own)
    return [key for key, meaning in meanings(usual).items() if told[key] == meaning]


def _section(title: str, description: type[Frozen], skip: Collection[str] = ()) -> str:
    rows = ["| key | default | meaning |", "|---|---|---|"]
    told = meanings(description)
    for key, field in description.model_fields.items():
        if key not in skip:
            literals = (
                p for p in parts(field.annotation) if typing.get_origin(p) is typing.Literal
            )
            names = [f"`{name}`" for literal in literals for name in typing.get_args(literal)]
            meaning = told.get(key, "")
            if any(name not in meaning for name in names):
                meaning += f" One of {', '.join(names)}."
            rows.append(f"| `{key}` | {_default(field)} | {meaning.replace('|', '&#124;')} |")
    return "\n\n".join([title, inspect.cleandoc(description.__doc__ or ""), "\n".join(rows)])


def _network(name: str) -> Iterator[str]:
    network, seen = lookup.network(name), set()
    yield _section(f"## `model` with `network: {name}`", network.model)
    pending: list[type[Frozen]] = [network.model]
    for description in pending:
        for key, field in description.model_fields.items():
            for part in parts(field.annotation):
                if inspect.isclass(part) and issubclass(part, Frozen) and part not in seen:
                    seen.add(part)
                    pending.append(part)
                    yield _section(f"### `{key}` as {part.__name__}", part)
    for kind, usual in ("theory", TheoryOptions), ("simulation", SimulationOptions):
        if (own := lookup.options_of(name, kind)) is not usual:
            yield _section(f"### More keys of `{kind}`", own, _inherited(own, usual))
    solvers, simulators = (
        ", ".join(f"`{m}`" for m in ms) for ms in (network.solvers, network.simulators)
    )
    yield f"### Methods and analyses\n\nSolvers: {solvers}. Simulators: {simulators}."
    rows = ["| analysis | what it does | gives | options |", "|---|---|---|---|"]
    for key, analysis in lookup.analyses(name).items():
        options = [f"`{k}`: {text}" for k, text in meanings(analysis.options).items() if k != "t"]
        gives = ", ".join(f"`{each}`" for each in analysis.gives.split())
        rows.append(f"| `{key}` | {analysis.summary} | {gives} | {' '.join(options)} |")
    yield "\n".join(rows)


def page() -> str:
    """Return the reference page."""
    sections = [
        "# Reference for figure files",
        "Generated from the models by `make docs`. See also [Figure files](figure-files.md).",
        _section("## The figure", FigureFile, Layer.model_fields),
        _section("### An entry of `numbers`", NumberSpec),
        _section("## Sections", Layer),
        _section("### `time`, and other grids", Grid),
        _section("### `theory`", TheoryOptions, ["t"]),
        _section("### `simulation`", SimulationOptions, ["t"]),
        _section("### `experiment`", Experiment, ["formula"]),
        _section("### A guide that is a function", OwnGuide),
        _section("## Panels", PanelSpec, Layer.model_fields),
        _section("### `curves`", CurveSpec, Layer.model_fields),
        _section("### `data`", DataSpec),
        _section("### A formula in `show`", Derived),
        _section("### An entry of `marks`", Mark),
        *(
            _section(
                f"### `plot: {'{file, function}' if k == OWN else k}`", p, PanelSpec.model_fields
            )
            for k, p in PANELS.items()
        ),
        *(section for name in lookup.NETWORKS for section in _network(name)),
        _section("### `spectrum.values` from a file", EigenvalueFile),
        _section("## `limits` in config/config.yaml", Limits),
    ]
    return "\n\n".join(sections) + "\n"


def _entry(name: str) -> str:
    thing = getattr(learndyn, name)
    parameters = inspect.signature(thing).parameters.values() if inspect.isfunction(thing) else None
    call = inspect.Signature([p.replace(annotation=p.empty) for p in parameters or ()])
    text = re.sub(r"(?m)^(Args|Raises):$", r"\1:\n", inspect.cleandoc(thing.__doc__))
    text = re.sub(r"(?m)^    ([*\w]+): ", r"- `\1`: ", text).replace("``", "`")
    text += "\n\nIts keys are in the [reference](reference.md)." * hasattr(thing, "network")
    return f"## `{name}{'' if parameters is None else call}`\n\n" + re.sub(r"(?m)^ +", "  ", text)


def interface() -> str:
    """Return the page of the public names."""
    note = "All of `import learndyn as ld`, generated from its docstrings by `make docs`."
    return "\n\n".join(["# The Python interface", note, *map(_entry, learndyn.__all__)]) + "\n"


def files() -> dict[Path, str]:
    """Return the text of each generated file."""
    schema = json.dumps(figure_schema(), indent=1, sort_keys=True) + "\n"
    pages = {Path("docs/reference.md"): page(), Path("docs/python.md"): interface()}
    return pages | {Path("config/figure.schema.json"): schema}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
