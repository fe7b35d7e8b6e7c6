"""A project: its figures, and its settings in config/config.yaml."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import field_validator

from learndyn.exceptions import InputError
from learndyn.figures.spec.sections import Layer
from learndyn.figures.spec.yamlfile import YamlFile
from learndyn.models.base import Frozen, OneOrMore, Text, nearest, unknown
from learndyn.models.limits import Limits
from learndyn.models.options import SimulationOptions
from learndyn.paths import CONFIG, DRAFTS, FIGURE_FILES, NAME, figure_files, figure_names
from learndyn.runs.registry.lookup import NETWORKS, network

RESERVED = (
    "all",
    "default",
    "draft",
    "claims",
    "gallery",
    "compute",
    "draw",
    "publish",
    "start_experiment",
    "await_files",
    "refuse_missing_file",
    "figure_files",
    "publish_export",
    "write_numbers",
    "examine",
    "compile_ledger",
    "check_verdicts",
    "explain_target",
)
COMMON_WORDS = {"parameters", "experiment"}
"""Keys of learndyn so common that a similar key in ``config`` is not taken for a typo."""


class Config(Frozen):
    """The settings of a project."""

    lists: dict[str, Annotated[tuple[str, ...], OneOrMore]] = {}  # noqa: RUF012
    """Named lists of figures. `snakemake NAME` builds the figures of a list."""
    list_titles: dict[str, Text] = {}  # noqa: RUF012
    """The heading of each list in the gallery; by default its name."""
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


class _Overrides(Layer):
    """What Snakemake's ``config`` may set."""

    draft: bool = False
    lists: dict[str, Any] = {}  # noqa: RUF012
    list_titles: dict[str, Any] = {}  # noqa: RUF012
    limits: dict[str, Any] = {}  # noqa: RUF012


def _learndyn_keys(values: Any, typed: Collection[str] = ()) -> Any:
    """Return the entries of ``config`` that are meant for learndyn, dropping the user's own.

    Likely typos are kept, so that validation rejects them. So is a misplaced key from the command
    line (``typed``), such as ``N`` for ``simulation.N``.
    """
    if not isinstance(values, Mapping):
        return values
    inner: list[type[Frozen]]
    inner = [SimulationOptions, *(network(name).model for name in NETWORKS)] if typed else []
    misplaced = {key for each in inner for key in each.model_fields if key in typed}
    known = _Overrides.model_fields.keys() - COMMON_WORDS
    return {
        key: value
        for key, value in values.items()
        if key in misplaced
        or nearest(str(key).partition(".")[0], known, 0.75)
        or str(key).startswith("parameters.")
        or (key == "parameters" and isinstance(value, Mapping))
    }


def _as_text(value: Any) -> Any:
    """Convert every scalar except null to text, as `YamlFile` does."""
    if isinstance(value, Mapping):
        return {str(key): _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return None if value is None or str(value).lower() in ("null", "~") else str(value)


class Project:
    """The project in the working folder.

    Args:
        overrides: Snakemake's ``config``, which may also hold keys of the user's own.
        origin: Where they came from, for error messages.
        typed: Those of its keys that were typed on the command line, and are in no file.
    """

    def __init__(
        self,
        overrides: Mapping[str, Any] | None = None,
        origin: str = "--config",
        typed: Collection[str] = (),
    ) -> None:
        self._file = YamlFile(CONFIG, Limits())
        self.config = self._file.read(lambda data, _: Config.parse(_learndyn_keys(data)))
        values = self.config.model_dump()
        try:
            given = _Overrides.expand(_as_text(_learndyn_keys(overrides or {}, typed)))
            asked = _Overrides.parse({k: v for k, v in given.items() if v or k not in values})
            for key in given.keys() & values.keys():
                values[key] = values[key] | getattr(asked, key)
            self.config = Config.parse(values)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        self.given = given
        """The part of ``overrides`` that learndyn reads. It recreates this project elsewhere."""
        self.draft = asked.draft
        self.override = {key: value for key, value in given.items() if key in Layer.model_fields}

    def figures(self, group: str = "all") -> list[str]:
        """Return the names of all figures, or of those in a list."""
        names = figure_names()
        if group in ("all", "draft"):
            return [DRAFTS * (group == "draft") + name for name in names]
        with self._file.locate_errors():
            for i, name in enumerate(self.config.lists[group]):
                if name not in names:
                    raise InputError(unknown("figure", name, names), "lists", group, i)
        return list(self.config.lists[group])

    def select(self, words: Iterable[str]) -> list[str]:
        """Return the figures meant by names of figures or lists, or by paths of their files."""
        names, known = [], figure_names()
        for word in words:
            if word in ("all", "draft") or word in self.config.lists:
                names += self.figures(word)
            elif word in known or Path(word).stem in known:
                draft = DRAFTS * (f"{Path(word).parent.name}/" == DRAFTS)
                names.append(word if word in known else draft + Path(word).stem)
            else:
                raise InputError(unknown("figure", word, [*known, *self.config.lists]))
        return list(dict.fromkeys(names))

    def figure_file(self, name: str) -> Path:
        """Return the path of a figure's YAML file. ``name`` may have the prefix ``draft/``."""
        name = name.removeprefix(DRAFTS)
        paths = [path for path in figure_files() if path.stem == name]
        if not paths:
            raise InputError(f"{FIGURE_FILES}: {unknown('figure', name, self.figures())}")
        if len(paths) > 1:
            raise InputError(f"{paths[0]} and {paths[1]} describe the same figure: keep one")
        if not NAME.fullmatch(name):
            raise InputError(f"{paths[0]}: name the file with letters, digits and _ . + - only")
        return paths[0]
