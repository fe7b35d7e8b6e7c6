"""A project's folders, and its settings in config/config.yaml."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import field_validator

from learndyn.exceptions import InputError
from learndyn.models.base import Frozen, OneOrMore, unknown
from learndyn.models.limits import Limits
from learndyn.pipeline.yamlfile import YamlFile

CONFIG = Path("config/config.yaml")
STYLE = Path("config/style.mplstyle")
FIGURE_FILES = Path("config/figures")
PUBLISHED = Path("figures")
RESULTS = Path("results")

FORMATS = ("pdf", "png", "svg", "csv")
NAME = re.compile(r"\w[\w.+-]*")
RESERVED = (
    "all",
    "claims",
    "gallery",
    "compute",
    "draw",
    "publish",
    "examine",
    "compile_ledger",
    "check_verdicts",
    "explain_target",
)


class Config(Frozen):
    """The settings of a project."""

    lists: dict[str, Annotated[tuple[str, ...], OneOrMore]] = {}  # noqa: RUF012
    """Named lists of figures; each name is a target."""
    limits: Limits = Limits()
    """The largest input that is accepted."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            return {k: v for k, v in values.items() if v is not None or k not in cls.model_fields}
        return values or {}

    @field_validator("lists")
    @classmethod
    def _check_names(cls, lists: dict[str, Any]) -> dict[str, Any]:
        for name in lists:
            if name in RESERVED or not NAME.fullmatch(name):
                raise InputError("this name is taken by a rule, or is not a single word", name)
        return lists


def find_root(start: Path) -> Path | None:
    """Return the nearest project at or above a folder."""
    folders = (start.resolve(), *start.resolve().parents)
    return next(
        (f for f in folders if (f / CONFIG).is_file() and (f / FIGURE_FILES).is_dir()), None
    )


def _figure_files() -> list[Path]:
    return [
        path
        for path in sorted(FIGURE_FILES.glob("*"))
        if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
    ]


def figure_names() -> list[str]:
    return list(dict.fromkeys(path.stem for path in _figure_files()))


class Project:
    """The project in the working folder. ``overrides`` are Snakemake's ``--config`` values."""

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        self._file = YamlFile(CONFIG, Limits())
        with self._file.blamed():
            self.config = Config.parse(self._file.data)
        values = self.config.describe()
        for key, value in (overrides or {}).items():
            mergeable = isinstance(value, Mapping) and key in values
            values[key] = values[key] | dict(value) if mergeable else value
        try:
            self.config = Config.parse(values)
        except InputError as error:
            raise InputError(f"--config: {error}") from None

    def figures(self, group: str = "all") -> list[str]:
        """Return the names of all figures, or of those in a list."""
        names = figure_names()
        if group == "all":
            return names
        with self._file.blamed():
            for i, name in enumerate(self.config.lists[group]):
                if name not in names:
                    raise InputError(unknown("figure", name, names), "lists", group, i)
        return list(self.config.lists[group])

    def select(self, words: Iterable[str]) -> list[str]:
        """Return the figures meant by names of figures or lists, or by paths of their files."""
        names, known = [], figure_names()
        for word in words:
            if word == "all" or word in self.config.lists:
                names += self.figures(word)
            elif word in known or Path(word).stem in known:
                names.append(word if word in known else Path(word).stem)
            else:
                raise InputError(unknown("figure", word, [*known, *self.config.lists]))
        return list(dict.fromkeys(names))

    def figure_file(self, name: str) -> Path:
        """Return the file that describes a figure."""
        paths = [path for path in _figure_files() if path.stem == name]
        if not paths:
            raise InputError(f"{FIGURE_FILES}: {unknown('figure', name, self.figures())}")
        if len(paths) > 1:
            raise InputError(f"{paths[0]} and {paths[1]} describe the same figure: keep one")
        if not NAME.fullmatch(name):
            raise InputError(f"{paths[0]}: name the file with letters, digits and _ . + - only")
        return paths[0]


def run_path(kind: str, key: str) -> Path:
    return RESULTS / "runs" / kind / f"{key}.nc"


def plot_path(name: str, key: str, extension: str) -> Path:
    return RESULTS / "figures" / f"{name}-{key}.{extension}"


def part_path(key: str) -> Path:
    return RESULTS / "claims" / f"{key}.json"


def recipe_path(key: str) -> Path:
    return RESULTS / "recipes" / f"{key}.json"


def published_path(name: str, extension: str) -> Path:
    return PUBLISHED / f"{name}.{extension}"
