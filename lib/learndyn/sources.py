"""Python source: what a module depends on, and a digest of what it means."""

import ast
import functools
import hashlib
import importlib
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

PACKAGE = "learndyn"
ROOT = Path(__file__).parent.parent

_snapshot: dict[Path, bytes] = {}


@dataclass(frozen=True)
class Source:
    """A file's digest, which ignores comments, docstrings and layout, and what it may import."""

    digest: str
    imports: frozenset[str]


def digest(data: bytes) -> str:
    """Return the short hash used for all keys and digests."""
    return hashlib.sha256(data).hexdigest()[:20]


def read(path: Path) -> bytes:
    """Return a file's bytes; after `pin`, always those that this process saw first."""
    if _PINNED not in sys.meta_path:
        return path.read_bytes()
    path = path.absolute()
    if path not in _snapshot:
        _snapshot[path] = path.read_bytes()
    return _snapshot[path]


@functools.cache
def _analyse(text: bytes, path: Path, package: str) -> Source:
    tree = ast.parse(text, path)
    imports: set[str] = set()
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".") if node.level else []
            base = ".".join(filter(None, [*parents[: len(parents) + 1 - node.level], node.module]))
            imports.update(f"{base}.{alias.name}".lstrip(".") for alias in node.names)
    return Source(digest(ast.unparse(tree).encode()), frozenset(imports))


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
    base = root.joinpath(*name.split("."))
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


def with_parents(name: str) -> list[str]:
    """Return every module that importing ``name`` may run: ``a``, ``a.b``, ``a.b.c``."""
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def analyse(path: Path, name: str) -> Source:
    """Digest the file of the module of this name."""
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    return _analyse(read(path), path, package)


def _own(name: str) -> Source | None:
    path = locate(name, ROOT)
    return analyse(path, name) if path else None


_own_pinned = functools.cache(_own)


def closure(modules: Iterable[str]) -> dict[str, Source]:
    """Return these modules and all that they import from the package, however indirectly.

    The top ``__init__`` only names the public interface, and files without code are left out.
    """
    return dict((_closure_pinned if _PINNED in sys.meta_path else _closure)(frozenset(modules)))


def _closure(modules: frozenset[str]) -> dict[str, Source]:
    load = _own_pinned if _PINNED in sys.meta_path else _own
    found: dict[str, Source | None] = {}
    pending = list(modules)
    while pending:
        for name in with_parents(pending.pop()):
            if name.startswith(f"{PACKAGE}.") and name not in found:
                found[name] = source = load(name)
                pending.extend(source.imports if source else ())
    empty = digest(b"")
    return {name: s for name, s in sorted(found.items()) if s and s.digest != empty}


_closure_pinned = functools.cache(_closure)


def _local_roots(path: Path) -> list[Path]:
    return [path.parent, Path()]


def local_closure(path: Path) -> dict[tuple[str, Path], Source]:
    """Return a user's file and the local modules that it imports, by module name and file.

    A module is local if it lies beside that file, or in the working folder.
    """
    found = {("", path): analyse(path, "")}
    pending = list(found.values())
    while pending:
        for name in sorted({each for i in pending.pop().imports for each in with_parents(i)}):
            for file in filter(None, (locate(name, root) for root in _local_roots(path))):
                if (name, file) not in found:
                    found[name, file] = analyse(file, name)
                    pending.append(found[name, file])
    return found


def run_local(path: Path) -> dict[str, Any]:
    """Run a user's file, and its local modules afresh, from the bytes that `read` gives."""
    names = {each for name, _ in local_closure(path) if name for each in with_parents(name)}
    finder, usual = _SnapshotFinder(names.__contains__), list(sys.path)
    shadowed = {name: sys.modules.pop(name) for name in names & sys.modules.keys()}
    sys.path[:0] = [str(root.absolute()) for root in _local_roots(path)]
    sys.meta_path.insert(0, finder)
    importlib.invalidate_caches()
    namespace = {"__name__": "learndyn_rule", "__file__": str(path)}
    try:
        exec(compile(read(path), str(path), "exec", dont_inherit=True), namespace)
    finally:
        sys.path[:] = usual
        sys.meta_path.remove(finder)
        sys.modules.update(shadowed)
    return namespace


def explain_failure(path: Path, error: Exception) -> str:
    """Say in one line where a user's file raised an error."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    return (
        f"{path}{f', line {lines[-1]},' if lines else ''} failed: {type(error).__name__}: {error}"
    )


class _SnapshotLoader(SourceFileLoader):
    """Runs the bytes that `read` gives, never a ``.pyc``."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(read(Path(self.path)), self.path, "exec", dont_inherit=True)


@dataclass(eq=False)
class _SnapshotFinder:
    covers: Callable[[str], bool]

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path) if self.covers(fullname) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SnapshotLoader(fullname, spec.loader.path)
        return spec


_PINNED = _SnapshotFinder(lambda name: name.startswith(f"{PACKAGE}."))


def pin() -> None:
    """From now on, hash and run the very same bytes of each module.

    Otherwise an edit made between hashing and importing, or a ``.pyc`` left by an edit of equal
    size within the same second, would store the result of one code under the key of another.
    """
    if _PINNED not in sys.meta_path:
        sys.meta_path.insert(0, _PINNED)
