"""Running a job that includes the user's code, and finding everything its result depends on."""

import contextlib
import functools
import gc
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from learndyn import paths, sources, usercode
from learndyn.exceptions import InputError
from learndyn.notices import warn
from learndyn.pipeline.cache.records import FigureRecipe, RunRecipe, user_functions_of
from learndyn.pipeline.tracking import digests, output_registry, reads, trees, unobserved
from learndyn.pipeline.tracking.digests import ABSENT
from learndyn.pipeline.tracking.observer import PER_JOB_VARIABLES, Observer

Result = TypeVar("Result")

SECRET = re.compile(r"variable .*(KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH).*", re.I)
"""Environment variables that stay out of records: a secret could be guessed from its digest."""
EDITED = "edited during the job"
"""A stand-in for a digest that equals no real digest, so the result is stale at once."""

_private: list[dict[str, str]] = []


@contextlib.contextmanager
def private_reads() -> Iterator[dict[str, str]]:
    """Yield a dict that collects the dependencies which `track` keeps out of the public record."""
    _private.append({})
    try:
        yield _private[-1]
    finally:
        _private.pop()


def track(
    work: Callable[[], Result], recipe: RunRecipe | FigureRecipe
) -> tuple[Result, dict[str, str]]:
    """Return ``work()``, and the digest or version of all that it read beyond the recipe."""
    if not (user_functions_of(recipe) and paths.CONFIG.is_file()):
        return work(), {}
    result, observer, outputs = _attempt(work, recipe)
    if changed := _changed_inputs(observer):
        # Either the code wrote these files unobserved, or the user edited them. A second run tells.
        warn(f"{min(changed)} changed during the job, which therefore runs again")
        second = _attempt(work, recipe)
        rewritten = changed & _changed_inputs(second[1])
        if rewritten != changed:
            result, observer, outputs = second
        for file in sorted(rewritten):
            warn(f"{file} changed again, so it counts as an output of your code")
        outputs = observer.register_outputs({file: digests.file_digest(file) for file in rewritten})
    states = _observed_reads(observer, outputs)
    shared, private = _unobserved_reads(observer, outputs)
    states = {name: reads.state(name) for name in _imported(observer)} | shared | states
    private |= {name: states.pop(name) for name in list(states) if SECRET.fullmatch(name)}
    for collected in _private:
        collected |= private
    in_recipe = [*recipe["code"], *recipe["libraries"]]
    return result, {k: v for k, v in sorted(states.items()) if k.partition(" ")[2] not in in_recipe}


def _attempt(
    work: Callable[[], Result], recipe: RunRecipe | FigureRecipe
) -> tuple[Result, Observer, dict[str, str]]:
    """Return ``work()``, its `Observer`, and each written file's digest before any job wrote it."""
    code = [name for name in recipe["code"] if name.endswith(".py")]
    observer, variables = Observer(code, user_functions_of(recipe)), dict(os.environ)
    with contextlib.ExitStack() as cleanup:
        try:
            result = observer.run(work, cleanup)
        finally:
            os.environ.clear()
            os.environ.update(variables)
            if observer.written_paths:
                usercode.unload()
                gc.collect()  # which flushes any file that the code left open
            outputs = observer.register_outputs({})
    return result, observer, outputs


def _changed_inputs(observer: Observer) -> set[str]:
    """Return the user's files that the job may have read, and that changed with no write seen."""
    if not (observer.baseline and observer.has_unobserved_reads):
        return set()
    named, was_read = observer.named_paths(), observer.files()
    changed = observer.baseline.changes(unobserved.scan(named | was_read))
    scope = [*named, *was_read, *filter(None, [observer.tree])]
    return {
        file
        for file in changed & observer.baseline.user_files
        if any(trees.belongs_to(file, tree) for tree in scope)
        and output_registry.origin(file) is None
    }


def _observed_reads(observer: Observer, outputs: Mapping[str, str]) -> dict[str, str]:
    states = {}
    for name, before in observer.read_states.items():
        kind, _, path = name.partition(" ")
        now = reads.state(name)
        if kind == "variable":
            states[name] = now
        elif kind == "folder" and any(Path(file).is_relative_to(path) for file in outputs):
            states[f"entries {path}"] = reads.entries(path, unobserved.outputs(trees.scan()))
        elif (
            kind == "path"
            and os.path.isdir(path)
            and (before == ABSENT or output_registry.origin(path))
        ):
            continue  # a folder for outputs, made by this job or by another
        elif path in outputs:
            states[f"updated {path}"] = outputs[path]
        elif now == ABSENT and (before != ABSENT or path in observer.written_paths):
            continue  # a scratch file
        elif kind == "file" and now != before:
            raise InputError(f"the {name} changed during the build. Build again")
        elif kind != "path" or f"file {path}" not in observer.read_states:
            states[name] = before
    return states


def _unobserved_reads(
    observer: Observer, own_outputs: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return digests of what subprocesses or C code may have read: public ones, then private."""
    shared: dict[str, str] = {}
    private = {f"variable {name}": reads.state(f"variable {name}") for name in _variables(observer)}
    if observer.tree is None:
        return shared, private
    project = trees.scan()
    outputs = unobserved.outputs(project)
    for path in {observer.tree, *observer.named_paths()}:
        files = project if path == observer.tree else trees.scan(path)
        if path in files and path in outputs and _is_named_as_output(path, observer, own_outputs):
            continue
        if path in files and files[path].size <= trees.MAX_BYTES_READ:
            is_program = path not in project and os.access(path, os.X_OK)
            (private if is_program else shared)[f"file {path}"] = digests.file_digest(path)
        elif files.keys() - outputs.keys() or path == observer.tree:
            state = trees.measure(path, files, outputs)
            shared[f"tree {path}"], private[f"local {path}"] = state
    if _changed_inputs(observer):
        shared[f"tree {observer.tree}"] = EDITED
    return shared, private


def _is_named_as_output(file: str, observer: Observer, own_outputs: Mapping[str, str]) -> bool:
    """Guess whether the code mentions a job's output file in order to write it, not to read it.

    Two jobs of the same code that each write a file would otherwise keep each other stale.
    """
    writers = output_registry.last_entry(file).code or observer.code
    same_code = not set(writers).isdisjoint(observer.code)
    return file in own_outputs or file.endswith(trees.LOGS) or bool(own_outputs and same_code)


def _variables(observer: Observer) -> set[str]:
    """Return the environment variables that a subprocess or a copy of `os.environ` may read."""
    names = set(re.findall(r"\$\{?([A-Za-z_]\w*)", " ".join(observer.commands)))
    if observer.copied_environment or observer.tree == trees.PROJECT:
        literals = (text for _, text in unobserved.literals_in(observer.python_files))
        names |= {text for text in literals if re.fullmatch(r"[A-Z][A-Z0-9_]+", text)}
        prefixes = tuple(name for name in names if name.endswith("_"))
        names |= {name for name in os.environ if name.startswith(prefixes)}
    return {name for name in names if not PER_JOB_VARIABLES.fullmatch(name)}


def _imported(observer: Observer) -> Iterator[str]:
    """Yield "module X", "library X" or "file X" for each thing that the user's code imports."""
    names = set(observer.modules)
    for file in observer.python_files:
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            names |= sources.analyse(Path(file), "").imports
    modules = sources.closure(names)
    yield from (f"module {name}" for name in modules)
    yield from (f"library {name}" for name in reads.libraries_of(modules.values()))
    distributions = functools.cache(metadata.packages_distributions)
    for top in {name.partition(".")[0] for name in names} - sys.stdlib_module_names:
        # A pool's workers may have imported what this process has not.
        if (top in sys.modules or observer.has_unobserved_reads) and top != sources.PACKAGE:
            if top in distributions():
                yield from (f"library {name}" for name in distributions()[top])
            elif path := getattr(sys.modules.get(top), "__file__", None):
                yield f"file {unobserved.project_path(path, observer.root)}"
