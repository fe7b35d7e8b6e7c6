"""`Frozen`, the pydantic base class of models and options, and the value types they share."""

import difflib
import functools
import itertools
import math
import operator
import reprlib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetCoreSchemaHandler,
    Tag,
    ValidationError,
    model_validator,
)

from learndyn.exceptions import Conflict, InputError
from learndyn.models.dotted import assign

MAX_LISTED_NAMES = 200
_SHORT_REPR = reprlib.Repr()
_SHORT_REPR.maxstring = 80


class Unknown(str):
    """A message that ``name`` is unknown. ``meant`` is the name that was probably intended."""

    name: object
    meant: str | None


def nearest(name: object, known: Iterable[str], similarity: float = 0.6) -> str | None:
    """Return the known name that is most similar to ``name``, or None if none is close."""
    names = {option.lower(): option for option in known}
    matches = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=similarity)
    return names[matches[0]] if matches else None


def unknown(what: str, name: object, known: Iterable[str], meant: str | None = None) -> str:
    """Return a message that a name is unknown, with a suggestion and the known names."""
    names = list(known)
    listed = ", ".join(names[:MAX_LISTED_NAMES]) + ", ..." * (len(names) > MAX_LISTED_NAMES)
    if name is None:
        return f"needs a value. Known: {listed}"
    meant = meant or nearest(name, names)
    hint = f"; did you mean '{meant}'?" if meant else "."
    message = Unknown(f"unknown {what} {_SHORT_REPR.repr(name)}{hint} Known: {listed or 'none'}")
    message.name, message.meant = name, meant
    return message


def choose(what: str, name: object, known: Iterable[str]) -> str:
    """Return the known name that equals ``name`` in any letter case, or raise InputError."""
    options = list(known)
    if isinstance(name, str) and name in options:
        return name
    for option in options:
        if isinstance(name, str) and option.lower() == name.strip().lower():
            return option
    error = InputError(unknown(what, name, options))
    error.invalid_alone = True
    raise error


def from_array(value: Any) -> Any:
    """Convert an array of NumPy, xarray or pandas to a list, and a scalar to a number."""
    return value.__array__().tolist() if hasattr(value, "__array__") else value


def as_number(value: Any) -> Any:
    if type(value) in (int, float) and value == value:  # the common case, kept fast for scans
        return value or 0
    value = from_array(value)
    if isinstance(value, str):
        for parse in (int, lambda text: float(text.lower().replace(".inf", "inf"))):
            try:
                value = parse(value)
                break
            except ValueError:
                continue
    if isinstance(value, bool) or not isinstance(value, int | float):
        hint = " (use a decimal point, and no commas)" if "," in str(value)[:20] else ""
        hint = hint if isinstance(value, str) else ""
        raise InputError(f"should be a number, not {reprlib.repr(value)}{hint}")
    if value != value:
        raise InputError("should be a number, not NaN")
    return value or 0  # -0.0 and 0.0 must give one cache key


def _as_sequence(value: Any) -> Any:
    value = from_array(value)
    if isinstance(value, list | tuple | range) and not value:
        raise InputError("should not be empty")
    return value if isinstance(value, list | tuple | range) else [value]


def as_list(value: Any) -> Any:
    """Return a list as it is, a single item as a list of one, and None as an empty list."""
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _increasing(values: tuple[float, ...]) -> tuple[float, ...]:
    for before, after in itertools.pairwise(values):
        if after <= before:
            raise InputError(f"should increase, but {after:g} follows {before:g}")
    return values


def _printable(text: str) -> str:
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cs") and character != "\n":
            raise InputError(
                f"holds the control character {character!r}. Inside double quotes YAML reads a "
                "backslash as an escape: put LaTeX in single quotes"
            )
    return text.strip()


Listed = BeforeValidator(from_array)
Numeric = BeforeValidator(as_number)
OneOrMore = BeforeValidator(_as_sequence)
Increasing = AfterValidator(_increasing)
AnyCase = BeforeValidator(lambda name: name.strip().lower() if isinstance(name, str) else name)

Number = Annotated[float, Field(allow_inf_nan=False), Numeric]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False), Numeric]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), Numeric]
PositiveOrInf = Annotated[float, Field(gt=0), Numeric]
Fraction = Annotated[float, Field(ge=0, le=1), Numeric]
Whole = Annotated[int, Field(ge=0, lt=2**128), Numeric]
Count = Annotated[int, Field(ge=1, lt=2**63), Numeric]
Numbers = Annotated[tuple[Number, ...], OneOrMore]
Times = Annotated[tuple[NonNegative, ...], OneOrMore, Increasing]
Text = Annotated[
    str, BeforeValidator(lambda text: "" if text is None else text), AfterValidator(_printable)
]


def _translate(error: ValidationError) -> InputError:
    """Return one InputError from pydantic's errors, preferring a bad value to a `Conflict`."""
    errors = []
    for item in error.errors():
        key = [part for part in item["loc"] if not str(part).startswith("<")]  # tags of unions
        cause = item.get("ctx", {}).get("error")
        given = "nothing" if item["input"] is None else reprlib.repr(item["input"])
        if isinstance(cause, InputError):
            errors.append(cause.under(*key))
        elif item["type"] == "missing":
            errors.append(Conflict("is required", *key))
        elif item["type"] in ("model_type", "dict_type"):
            errors.append(InputError(f"should be keys and values, not {given}", *key))
        elif item["type"] == "tuple_type":
            errors.append(InputError(f"should be a list, not {given}", *key))
        else:
            errors.append(InputError(f"{item['msg'].removeprefix('Input ')}, not {given}", *key))
    first = min(errors, key=lambda problem: isinstance(problem, Conflict))
    first.invalid_alone = not isinstance(first, Conflict)
    return first


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _RaisesInputError(ModelMetaclass):
    """Makes a direct call, such as ``Perceptron(alpha=-1)``, raise `InputError`."""

    def __call__(cls, /, **values: Any) -> Any:
        return cls.parse(values)  # type: ignore[attr-defined]


class Frozen(BaseModel, metaclass=_RaisesInputError):
    """An immutable pydantic model that raises InputError for unknown keys and bad values."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)

    @classmethod
    def parse(cls, values: Any) -> Self:
        """Return an instance validated from dictionaries and lists, or raise InputError."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise _translate(error) from None

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Rewrite the raw input before validation. Subclasses override this to allow shorthands."""
        return values

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        values = cls.expand(values)
        fields = cls.model_fields
        for key in values if isinstance(values, Mapping) else ():
            if key not in fields:
                cause = unknown("key", key, fields)
                if str(key).isdigit():
                    cause = "unknown key. Is a comma splitting a number? Write 10000 and 0.5"
                raise InputError(cause, str(key))
        return values

    def replace(self, **keys: Any) -> Self:
        """Return a copy with other values for some keys, which may be dotted, and check it.

        For example, ``model.replace(eta=0.5)`` or ``model.replace(**{"teacher.flip": 0.2})``.
        """
        values = self.describe()
        for key in sorted(keys, key=lambda key: key.count(".")):
            try:
                values = assign(values, key.split("."), keys[key])
            except InputError as error:
                raise error.under(key) from None
        return self.parse(values)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return a copy. Unlike pydantic's method, this validates ``update``, as `replace` does."""
        return self.replace(**update) if update else super().model_copy(deep=deep)

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        """Yield the dotted keys with non-default values, prefixing ``within`` to each."""
        for name, default, is_section in _defaults(type(self)):
            value = getattr(self, name)
            if is_section or value != default:
                key = f"{within}.{name}".lstrip(".")
                yield from () if is_section else [key]
                yield from value.keys_in_use(key) if isinstance(value, Frozen) else ()

    def describe(self) -> dict[str, Any]:
        """Return the canonical JSON form, with all defaults, which `parse` reads back."""
        return _jsonable(self.model_dump())


@functools.cache
def _defaults(description: type[Frozen]) -> list[tuple[str, Any, bool]]:
    """Return each pydantic field's name, its default, and whether that default is a `Frozen`."""
    fields = description.model_fields.items()
    return [(name, field.default, isinstance(field.default, Frozen)) for name, field in fields]


class ByForm:
    """Annotates a union so that the input's form selects one member, and errors mention only it.

    A mapping or a function selects the `Frozen` class that has most of its keys, a `Literal` word
    selects that literal, and anything else selects the first member.
    """

    @staticmethod
    def __get_pydantic_core_schema__(union: Any, handler: GetCoreSchemaHandler) -> Any:
        members = get_args(union)
        words = {w: m for m in members if get_origin(m) is Literal for w in get_args(m)}
        descriptions = [m for m in members if isinstance(m, type) and issubclass(m, Frozen)]

        def normalised(value: Any) -> Any:
            word = value.strip().lower() if isinstance(value, str) else None
            return word if word in words else value

        def tag(value: Any) -> str:
            member = words.get(value if isinstance(value, str) else None, members[0])
            if type(value) in descriptions:
                member = type(value)
            elif descriptions and (isinstance(value, Mapping) or callable(value)):
                keys = value.keys() if isinstance(value, Mapping) else {"function"}
                member = max(descriptions, key=lambda d: len(d.model_fields.keys() & keys))
            return f"<{members.index(member)}>"

        tagged = functools.reduce(
            operator.or_, (Annotated[m, Tag(f"<{i}>")] for i, m in enumerate(members))
        )
        return handler.generate_schema(
            Annotated[tagged, Discriminator(tag), BeforeValidator(normalised)]
        )


def _jsonable(value: Any) -> Any:
    value = from_array(value)  # a phase holds its values as given, until they are validated
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in sorted(value.items())}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return "inf" if value == math.inf else value
