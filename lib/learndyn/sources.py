"""Digests of Python source files and of their imports, from which cache keys are made."""

import ast
import contextlib
import functools
import hashlib
import marshal
import os
import site
import sys
import sysconfig
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

PACKAGE = "learndyn"
ROOT = Path(__file__).parent.parent

LIBRARY_FOLDERS = tuple(
    spelling(folder) + os.sep
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
    for spelling in (os.path.abspath, os.path.realpath)
)

_pinned = False
_snapshot: dict[Path, bytes] = {}
_imported: dict[Path, bytes] = {}


@dataclass(frozen=True)
class Source:
    """A file's digest, which ignores comments, docstrings and layout, and its imports."""

    digest: str
    imports: frozenset[str]


def digest(data: bytes) -> str:
    """Return 20 hexadecimal digits of SHA-256, the hash of all cache keys and digests."""
    return hashlib.sha256(data).hexdigest()[:20]


def is_library(file: str) -> bool:
    """Tell whether a file belongs to Python or to an installed package."""
    return file.startswith((*LIBRARY_FOLDERS, "<frozen "))


def cached_if_pinned(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Memoise a function that reads files, but only once this process has called `pin`.

    `pin` freezes the contents of source files. Before that, each call computes its result anew.
    """
    cached: Any = functools.cache(function)
    return lambda *args, **kwargs: (cached if _pinned else function)(*args, **kwargs)


def read(path: Path) -> bytes:
    """Return a file's bytes. After `pin`, return those that this process first read from it."""
    if not _pinned:
        return path.read_bytes()
    path = path.absolute()
    if path not in _snapshot:
        _snapshot[path] = path.read_bytes()
    return _snapshot[path]


_THIS_FILE = Path(__file__).read_bytes()


def _cached_on_disk(purpose: str, path: Path, text: bytes, compute: Callable[[], Value]) -> Value:
    """Return ``compute()``, cached in __pycache__ if ``path`` is one of learndyn's files."""
    if not path.is_relative_to(ROOT / PACKAGE):
        return compute()
    file = path.parent / "__pycache__" / f"{path.stem}.{sys.implementation.cache_tag}.{purpose}"
    stamp = digest(repr((str(path), sys.version, sys.flags.optimize)).encode() + _THIS_FILE + text)
    with contextlib.suppress(OSError, zlib.error):  # absent, half written or damaged
        stored_stamp, value = marshal.loads(zlib.decompress(file.read_bytes()))
        if stored_stamp == stamp:
            return value
    computed: Any = compute()
    with contextlib.suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(zlib.compress(marshal.dumps((stamp, computed)), 1))
    return computed


@functools.cache
def _analyse(text: bytes, path: Path, package: str) -> Source:
    purpose = "source" if package else "script"  # relative imports depend on the package
    return Source(*_cached_on_disk(purpose, path, text, lambda: _parse(text, path, package)))


def _parse(text: bytes, path: Path, package: str) -> tuple[str, frozenset[str]]:
    tree = ast.parse(text, path)
    imports: set[str] = set()
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".") if node.level else []
            base = ".".join(filter(None, [*parents[: len(parents) + 1 - node.level], node.module]))
            imports.update(f"{base}.{alias.name}".lstrip(".") for alias in node.names)
    return digest(ast.unparse(tree).encode()), frozenset(imports)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every statement below a node, and delete the docstrings among them."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, field, [])
        block[:] = [
            child
            for child in block
            if not (isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant))
        ]
        for child in block:
            yield child
            yield from _statements(child)


def locate(name: str, root: Path) -> Path | None:
    """Return the file of a module below ``root``, if there is one."""
    base = os.path.join(root, *name.split("."))
    return next(map(Path, filter(os.path.isfile, (f"{base}/__init__.py", f"{base}.py"))), None)


def with_parents(name: str) -> list[str]:
    """Return every module that importing ``name`` may run: ``a``, ``a.b``, ``a.b.c``."""
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def analyse(path: Path, name: str, text: bytes | None = None) -> Source:
    """Return the digest and imports of the module ``name``, from ``text`` or else its file."""
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    return _analyse(read(path) if text is None else text, path, package)


@cached_if_pinned
def _package_file(name: str) -> Path | None:
    return locate(name, ROOT)


def _package_modules(names: Iterable[str]) -> set[str]:
    """Return learndyn's modules that importing these names runs directly."""
    ours = (name for name in names if name.startswith(f"{PACKAGE}."))
    return set(filter(_package_file, {each for name in ours for each in with_parents(name)[1:]}))


@cached_if_pinned
def _package_source(name: str) -> tuple[Source, set[str]]:
    """Return one of learndyn's modules, and the names of those that it imports directly."""
    source = analyse(cast(Path, _package_file(name)), name)
    return source, _package_modules(source.imports)


def closure(modules: Iterable[str]) -> dict[str, Source]:
    """Return these modules and all that they import from learndyn, however indirectly.

    Files without code are left out, and so is the top ``__init__``, which only lists public names.
    """
    return dict(_closure(frozenset(modules)))


@cached_if_pinned
def _closure(modules: frozenset[str]) -> dict[str, Source]:
    visited: dict[str, Source] = {}
    pending = _package_modules(modules)
    while pending:
        name = pending.pop()
        visited[name], imported = _package_source(name)
        pending |= imported.difference(visited)
    empty = digest(b"")
    return {name: source for name, source in sorted(visited.items()) if source.digest != empty}


def as_imported(module: str) -> list[str]:
    """Return the digests of a module and its imports as they were loaded, ignoring later edits."""
    paths = {name: path for name in closure([module]) if (path := _package_file(name))}
    return [analyse(path, name, _imported.get(path)).digest for name, path in paths.items()]


def local_roots(path: Path) -> list[Path]:
    return [path.parent, Path()]


def local_closure(path: Path) -> dict[tuple[str, Path], Source]:
    """Return a user's file and the local modules that it imports, by module name and file.

    A module is local if it lies beside that file, or in the working folder.
    """
    modules = {("", path): analyse(path, "")}
    pending = list(modules.values())
    while pending:
        for name in sorted(
            {parent for imported in pending.pop().imports for parent in with_parents(imported)}
        ):
            for file in filter(None, (locate(name, root) for root in local_roots(path))):
                if (name, file) not in modules:
                    modules[name, file] = analyse(file, name)
                    pending.append(modules[name, file])
    return modules


class Loader(SourceFileLoader):
    """Imports a module from the bytes that `read` returns.

    A ``.pyc`` file could be stale: Python misses an edit of equal size within the same second.
    """

    def get_code(self, fullname: str) -> CodeType:
        path = Path(self.path)
        _imported[path] = text = read(path)
        return _cached_on_disk("code", path, text, lambda: self.source_to_code(text, self.path))


@dataclass(eq=False)
class Finder:
    """An import finder that uses `Loader` for learndyn (``for_package``) or the user's modules."""

    for_package: bool

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        covered = self.for_package == fullname.startswith(f"{PACKAGE}.")
        spec = PathFinder.find_spec(fullname, path) if covered else None
        if not (spec and isinstance(spec.loader, SourceFileLoader)):
            return None
        if self.for_package or not is_library(spec.loader.path):
            spec.loader = Loader(fullname, spec.loader.path)
        return spec


def pin() -> None:
    """Freeze the source files: from now on, `read` returns the same bytes for a file each time.

    So the code that runs is the code that was hashed. Otherwise an edit between hashing and
    importing would store the result of the new code under the cache key of the old code.
    """
    global _pinned
    _pinned = True
    _snapshot.update(_imported)


sys.meta_path.insert(0, Finder(for_package=True))
