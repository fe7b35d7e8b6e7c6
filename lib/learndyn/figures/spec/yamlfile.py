"""Reading a YAML file within limits, and giving errors their line numbers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from learndyn import sources
from learndyn.exceptions import InputError, Key
from learndyn.figures.spec.error_recovery import all_errors
from learndyn.models.limits import Limits

STANDARD_TAG = "tag:yaml.org,2002:"

Result = TypeVar("Result")


class YamlFile:
    """A YAML file's data. Every scalar except null stays text until pydantic parses it.

    So the label ``1.10`` keeps its zero, and a number means the same in quotes or out of them.
    """

    def __init__(self, path: Path, limits: Limits) -> None:
        self.path, self.limits = path, limits
        self.lines: dict[Key, int] = {}
        self._values, self._repeated = 0, list[InputError]()
        with self.locate_errors():
            root = self._compose()
            self.data = None if root is None else self._build(root, (), 1)

    def _line(self, error: InputError) -> int:
        keys = (error.key[:end] for end in range(len(error.key), 0, -1))
        return next((self.lines[key] for key in keys if key in self.lines), 0)

    def _message(self, error: InputError) -> str:
        line = self._line(error)
        return f"{self.path}{f', line {line}' if line else ''}: {error}"

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Add this file's name, and the line of the key, to any `InputError`."""
        try:
            yield
        except InputError as error:
            raise InputError(self._message(error)) from None

    def read(self, reader: Callable[[Any, bool], Result]) -> Result:
        """Return ``reader(data, False)``, or raise one `InputError` that lists all the mistakes.

        The second argument of ``reader`` is true when it is called only to find more errors.
        """
        errors = list(self._repeated)
        try:
            result = reader(self.data, False)
        except InputError as error:
            errors += all_errors(self.data, error, lambda data: reader(data, True))
        if errors:
            errors.sort(key=self._line)
            # An alias repeats an error under other keys, but on the same line.
            distinct = {(self._line(e), e.key[-1:], e.cause): e for e in reversed(errors)}
            lines = [self._message(each) for each in errors if each in distinct.values()]
            raise InputError("\n".join(lines))
        return result

    def _compose(self) -> Node | None:
        yaml = YAML(typ="safe", pure=True)
        yaml.max_depth = self.limits.nesting
        try:
            self.limits.check("file_kb", self.path.stat().st_size / 1000)
            return yaml.compose(sources.read(self.path))
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None
        except MaxDepthExceededError:
            self.limits.check("nesting", self.limits.nesting + 1)
            raise
        except YAMLError as error:
            raise InputError(f"is not valid YAML: {_explain(error)}") from None
        except AssertionError:  # how ruamel.yaml refuses a version
            cause = "asks for a YAML other than 1.1 or 1.2: delete its %YAML line"
            raise InputError(cause) from None

    def _build(self, node: Node, key: Key, depth: int) -> Any:
        self._values += 1
        self.lines.setdefault(key, node.start_mark.line + 1)
        self.limits.check("values", self._values, *key[:3])
        self.limits.check("nesting", depth, *key[:3])
        tag = str(node.tag)
        if not tag.startswith(STANDARD_TAG) or "/" in tag:
            raise InputError(f"the tag {tag} is not allowed; put text in quotes", *key)
        if isinstance(node, ScalarNode):
            return None if tag == f"{STANDARD_TAG}null" else node.value
        if isinstance(node, MappingNode):
            return self._mapping(node, key, depth)
        return [self._build(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]

    def _mapping(self, node: MappingNode, key: Key, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for name, value in node.value:
            if not isinstance(name, ScalarNode):
                raise InputError("has a key that is not plain text", *key)
            here = (*key, name.value)
            first, self.lines[here] = self.lines.get(here), name.start_mark.line + 1
            if name.value in own:
                cause = f"repeated key, first given on line {first}"
                self._repeated.append(InputError(cause, *here))
            own[name.value] = self._build(value, here, depth + 1)
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise InputError("only keys and values can be merged", *key, "<<")
            own = other | own
        return own


def _explain(error: YAMLError) -> str:
    places = [
        text + (f" (line {mark.line + 1}, column {mark.column + 1})" if mark else "")
        for part in ("context", "problem")
        for text, mark in [(getattr(error, part, None), getattr(error, f"{part}_mark", None))]
        if text
    ]
    if "\N{NO-BREAK SPACE}" in (getattr(getattr(error, "problem_mark", None), "buffer", "") or ""):
        places.append("perhaps because the file holds a no-break space, which YAML takes for text")
    return ", ".join(places) or f"{str(error).splitlines()[0]}. Save the file as UTF-8 text"
