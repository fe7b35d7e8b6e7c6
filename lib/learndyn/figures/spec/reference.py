"""Writes the reference pages and the schema from the code: ``make docs``."""

import inspect
import json
import re
import typing
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import learndyn
from learndyn.figures.layout import Mark
from learndyn.figures.spec.data import DataSpec
from learndyn.figures.spec.figure import OWN, PANELS, FigureFile
from learndyn.figures.spec.guides import OwnGuide
from learndyn.figures.spec.numbers import NumberSpec
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.panels.fields import Given
from learndyn.figures.spec.quantities import Derived
from learndyn.figures.spec.schema import figure_schema, meanings
from learndyn.figures.spec.scope import parts
from learndyn.figures.spec.sections import Layer
from learndyn.models.base import Frozen
from learndyn.models.dataset import Contents
from learndyn.models.experiment import Experiment
from learndyn.models.functions.function import Function
from learndyn.models.grid import Grid
from learndyn.models.limits import Limits
from learndyn.models.options import SimulationOptions, TheoryOptions
from learndyn.models.spectrum import EigenvalueFile, Spectrum
from learndyn.runs.registry import lookup
from learndyn.runs.searches import SEARCH

KINDS = {"theory": "Solvers", "simulation": "Simulators", "analysis": "Analyses"}

INTRODUCTION = """\
Every key of a [figure file](figures.md), with its default. The keys of a model are the same in
Python. `make docs` generates this page from the code."""

METHODS_NOTE = """\
A method refuses a model in which a key without a "yes" differs from its default. With a "yes" it
may still refuse some values, and then says why: `hebbian`, for example, takes `rule` only if that
is the Hebb rule. [Methods](methods.md) gives these conditions for the solvers and simulators.

`eta(t)` means a schedule for `eta`, and `phases.eta` a phase that changes it. A key includes the
keys inside it, unless they have a row of their own. `method: auto` tries the methods from left to
right. The search for the optimal schedule takes the keys of the solvers `ode` and `quadrature`."""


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


def _inherited(own: type[Frozen], base: type[Frozen]) -> list[str]:
    """Return the keys of ``base`` whose docstrings are unchanged in its subclass ``own``."""
    own_meanings = meanings(own)
    return [key for key, meaning in meanings(base).items() if own_meanings[key] == meaning]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines
    )


def _code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _keys(description: type[Frozen], skip: Collection[str] = ()) -> str:
    """Return the table of a class's keys, with their defaults and docstrings."""
    rows, docstrings = [], meanings(description)
    for key, field in description.model_fields.items():
        if key not in skip:
            literals = [
                p for p in parts(field.annotation) if typing.get_origin(p) is typing.Literal
            ]
            values = [value for literal in literals for value in typing.get_args(literal)]
            meaning = docstrings.get(key, "")
            if any(f"`{value}`" not in meaning for value in values):
                meaning += f" One of {_code(values)}."
            rows.append([f"`{key}`", _default(field), meaning])
    return _table(["key", "default", "meaning"], rows)


def _section(title: str, description: type[Frozen], skip: Collection[str] = ()) -> str:
    return "\n\n".join([title, inspect.getdoc(description) or "", _keys(description, skip)])


def _nested(model: type[Frozen]) -> dict[type[Frozen], str]:
    """Return the classes of the mappings within a model, each with the first key that takes it."""
    found: dict[type[Frozen], str] = {}
    pending = [(model, "")]
    for description, prefix in pending:
        for key, field in description.model_fields.items():
            for part in parts(field.annotation):
                if inspect.isclass(part) and issubclass(part, Frozen) and part not in found:
                    found[part] = prefix + key
                    pending.append((part, f"{prefix}{key}."))
    return found


def _mapping_section(key: str, description: type[Frozen]) -> str:
    required = [name for name, field in description.model_fields.items() if field.is_required()]
    title = f"{key}: {{{', '.join(required)}}}" if required else key
    return _section(f"### `{title}`", description)


def _models() -> Iterator[str]:
    """Yield Markdown on each network's keys, and then on the shared schedules and functions."""
    nested = {name: _nested(lookup.network(name).model) for name in lookup.NETWORKS}
    everywhere = {cls: key for found in nested.values() for cls, key in found.items()}
    functions = [cls for cls in everywhere if issubclass(cls, Function)]
    shared = [cls for cls in everywhere if all(cls in found for found in nested.values())]
    written: set[type] = {*functions, *shared, Contents, TheoryOptions, SimulationOptions}
    for name, found in nested.items():
        yield f"## The {name}"
        yield f"The keys of `model` with `network: {name}`. See [Describe a model](models.md)."
        yield _keys(lookup.network(name).model)
        if written & found.keys() - {*functions, *shared, Contents}:
            yield "The keys within these, and of `theory` and `simulation`, are the committee's."
        for cls, key in ((cls, key) for cls, key in found.items() if cls not in written):
            yield _mapping_section(key, cls)
            if cls is Spectrum:
                yield _mapping_section(f"{key}.values", EigenvalueFile)
        for kind, base in ("theory", TheoryOptions), ("simulation", SimulationOptions):
            if (own := lookup.options_of(name, kind)) not in written:
                yield _section(f"### More keys of `{kind}`", own, _inherited(own, base))
                written.add(own)
        written.update(found)
        yield from (f"### The {name}'s analyses", _analyses(name))
    yield "## Schedules"
    yield "Every rate, decay and probability, and `dropout`, takes these forms, or a function."
    yield from (_mapping_section(everywhere[cls], cls) for cls in shared if cls not in functions)
    yield _section("## Functions", Function)
    uses = ([f"`{everywhere[cls]}`", " ".join(str(cls.__doc__).split())] for cls in functions)
    yield _table(["under the key", "the function"], uses)


def _analyses(name: str) -> str:
    rows = []
    for key, analysis in lookup.analyses(name).items():
        options = [f"`{k}`: {text}" for k, text in meanings(analysis.options).items() if k != "t"]
        gives = _code(analysis.gives.split())
        rows.append([f"`{key}`", analysis.summary, gives, "<br>".join(options)])
    return _table(["analysis", "what it does", "quantities for `show`", "options"], rows)


def _key_list(keys: Collection[str]) -> str:
    """Return model keys as Markdown code, omitting any key whose parent is listed too."""
    keys = {key.removesuffix(".name") for key in keys}  # `rule: hebb` is short for `rule.name`
    outermost = (key for key in sorted(keys) if key.rpartition(".")[0] not in keys)
    return re.sub(r"`([\w.]+)\.function`", r"`\1` as a function", _code(outermost))


def coverage(network: str, kind: str) -> str:
    """Return a table of the model keys that each solver, simulator or analysis (``kind``) takes.

    Keys share a row if the same methods take them.
    """
    methods = {name: each for name, each in lookup.methods(network, kind).items() if name != SEARCH}
    every_method = (each for k in KINDS for each in lookup.methods(network, k).values())
    groups = defaultdict(list)
    for key in sorted(set().union(*(each.covers for each in every_method))):
        groups[tuple(key in each.covers for each in methods.values())].append(key)
    rows = [
        [_key_list(groups[taken]), *("yes" if each else "" for each in taken)]
        for taken in sorted(groups, key=sum, reverse=True)
    ]
    return _table(["key", *(f"`{name}`" for name in methods)], rows)


def _methods() -> Iterator[str]:
    yield "## Which method takes which key"
    yield METHODS_NOTE
    for network in lookup.NETWORKS:
        for kind, title in KINDS.items():
            if lookup.methods(network, kind).keys() - {SEARCH}:
                yield from (f"### {title} of a {network}", coverage(network, kind))


def page() -> str:
    """Return the reference page."""
    sections = [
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
        _section("### A curve's `given`", Given),
        _section("### A formula in `show`", Derived),
        _section("### An entry of `marks`", Mark),
        *(
            _section(
                f"### `plot: {'{file, function}' if k == OWN else k}`", p, PanelSpec.model_fields
            )
            for k, p in PANELS.items()
        ),
        *_models(),
        *_methods(),
        "## Limits",
        "The keys of `limits` in `config/config.yaml`, and of the argument `limits` in Python.",
        _keys(Limits),
    ]
    body = "\n\n".join(sections)
    titles = re.findall(r"(?m)^## (.+)", body)
    contents = "\n".join(f"- [{title}](#{title.lower().replace(' ', '-')})" for title in titles)
    return "\n\n".join(["# Reference", INTRODUCTION, contents, body]) + "\n"


def _python_entry(name: str) -> str:
    """Return the signature and the docstring of a public name, as Markdown."""
    public = getattr(learndyn, name)
    if inspect.isfunction(public):
        parameters = inspect.signature(public).parameters.values()
        name += str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))
    text = re.sub(r"(?m)^(Args|Raises):$", r"\1:\n", inspect.cleandoc(public.__doc__))
    text = re.sub(r"(?m)^    ([*\w]+): ", r"- `\1`: ", text).replace("``", "`")
    if hasattr(public, "network"):
        text += f"\n\nIts keys are in the [reference](reference.md#the-{public.network})."
    return f"## `{name}`\n\n" + re.sub(r"(?m)^ +", "  ", text)


def interface() -> str:
    """Return the page of the public names."""
    note = (
        "Every name of `import learndyn as ld`. `make docs` generates this page from their "
        "docstrings.\n[Describe a model](models.md) defines the symbols, and has examples."
    )
    entries = map(_python_entry, learndyn.__all__)
    return "\n\n".join(["# The Python interface", note, *entries]) + "\n"


def files() -> dict[Path, str]:
    """Return the text of each generated file."""
    schema = json.dumps(figure_schema(), indent=1, sort_keys=True) + "\n"
    pages = {Path("docs/reference.md"): page(), Path("docs/python.md"): interface()}
    return pages | {Path("config/figure.schema.json"): schema}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
