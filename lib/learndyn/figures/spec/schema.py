"""The JSON schema of figure files, with which editors complete and check their keys."""

import ast
import inspect
import itertools
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from learndyn.figures.layout import COLUMN_WIDTHS
from learndyn.figures.spec.figure import OWN, PANELS, FigureFile
from learndyn.figures.spec.sections import Layer
from learndyn.models import optimiser, rule
from learndyn.models.base import Frozen
from learndyn.models.experiment import Experiment
from learndyn.models.grid import Grid
from learndyn.runs.registry import lookup

Schema = dict[str, Any]
NULL = {"type": "null"}
BARE_NAMES = {rule.NamedRule: rule.OPTIONS, optimiser.NamedOptimiser: optimiser.OPTIONS}
"""The descriptions for which a name alone may stand."""
FORMULA = {"type": "object", "required": ["formula"]}


def meanings(description: type[Frozen]) -> dict[str, str]:
    """Return the docstring under each attribute of a class, including inherited attributes."""
    found = {}
    for cls in reversed(description.__mro__):
        if issubclass(cls, Frozen):
            body = ast.parse(inspect.getsource(cls)).body[0].body  # type: ignore[attr-defined]
            for field, below in itertools.pairwise(body):
                if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                    text = ast.literal_eval(below.value)
                    found[ast.unparse(field.target)] = " ".join(text.split())
    return found


def _either(*options: Schema) -> Schema:
    return {"anyOf": list(options)}


def _ref(description: type) -> Schema:
    return {"$ref": f"#/$defs/{description.__name__}"}


def _options(kind: str) -> list[type[Frozen]]:
    return list(dict.fromkeys(lookup.options_of(name, kind) for name in lookup.NETWORKS))


class _Generator(GenerateJsonSchema):
    """Adds what validators accept beyond the declared types: shorthand, and partial overrides."""

    def default_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def tagged_union_schema(self, schema: Any) -> Schema:
        return _either(*map(self.generate_inner, schema["choices"].values()))

    def function_plain_schema(self, schema: Any) -> Schema:
        inner = schema.get("json_schema_input_schema")
        return self.generate_inner(inner) if inner else {}

    def float_schema(self, schema: Any) -> Schema:
        return _either(super().float_schema(schema), FORMULA)

    def int_schema(self, schema: Any) -> Schema:
        return _either(super().int_schema(schema), FORMULA)

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        return _either(inner, inner["items"]) if "items" in inner else inner

    def model_schema(self, schema: Any) -> Schema:
        result, cls = super().model_schema(schema), schema["cls"]
        properties = result["properties"]
        result.pop("required", None)
        result["patternProperties"] = {r"\.": {}}
        for key, own in _special(cls).items():
            properties[key] = _either(properties[key], own) if "type" in own else own
        for key, meaning in meanings(cls).items():
            if key in properties:
                properties[key] = {**properties[key], "description": meaning}
                properties[key].pop("title", None)
        if cls is Grid:
            return _either(result, {"type": "array"})
        return _either(result, {"enum": list(BARE_NAMES[cls])}) if cls in BARE_NAMES else result


def _special(cls: type[Frozen]) -> dict[str, Schema]:
    """Return hand-written schemas by key. With a "type", one extends the generated schema."""
    special: dict[str, Schema] = {
        "alpha": {"type": "string", "const": "inf"},
        "gradient": {"type": "array"},
        "network": {"enum": list(lookup.NETWORKS)},
        "plot": {"enum": [kind for kind, panel in PANELS.items() if panel is cls]},
    }
    if cls is PANELS[OWN]:
        del special["plot"]
    if issubclass(cls, Layer):
        networks = [lookup.network(name) for name in lookup.NETWORKS]
        names = {"enum": sorted(set().union(*map(lookup.analyses, lookup.NETWORKS)))}
        analysis = _either(names, {"type": "object", "properties": {"name": names}})
        special |= {
            "model": _either(*(_ref(each.model) for each in networks)),
            "time": _ref(Grid),
            "theory": _either(*map(_ref, _options("theory")), NULL),
            "simulation": _either(*map(_ref, _options("simulation")), NULL),
            "experiment": _either(_ref(Experiment), NULL),
            "analysis": _either(analysis, NULL),
            "guides": _either(analysis, {"type": "array", "items": analysis}, NULL),
            "width": {"type": "string", "enum": list(COLUMN_WIDTHS)},
            "panels": _either({"type": "array", "items": _either(*map(_ref, PANELS.values()))}),
        }
    return {key: schema for key, schema in special.items() if key in cls.model_fields}


def figure_schema() -> Schema:
    """Return the JSON schema of a figure file."""
    models = [lookup.network(name).model for name in lookup.NETWORKS]
    options = [*_options("theory"), *_options("simulation")]
    parts: list[Any] = [FigureFile, *PANELS.values(), *models, Grid, Experiment, *options]
    modes: list[Any] = [(part, "validation") for part in parts]
    _, schema = models_json_schema(modes, schema_generator=_Generator)
    return {"$schema": _Generator.schema_dialect, **_ref(FigureFile), **schema}
