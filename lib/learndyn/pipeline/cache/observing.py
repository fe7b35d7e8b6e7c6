"""Running a job that has the user's code in it, and working out all that its result depends on."""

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
from learndyn.pipeline.cache import digests, reads, trees, unobserved, written
from learndyn.pipeline.cache.digests import ABSENT
from learndyn.pipeline.cache.observer import PER_JOB, Observer
from learndyn.pipeline.cache.records import FigureRecipe, RunRecipe, own_functions

Result = TypeVar("Result")

SECRET = re.compile(r"variable .*(KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH).*", re.I)
"""A short secret could be guessed from its digest."""
EDITED = "edited during the job"
"""A state that nothing is ever in, so the result is stale at once."""

_private: list[dict[str, str]] = []


@contextlib.contextmanager
def private_reads() -> Iterator[dict[str, str]]:
    """Collect the reads that `observed` keeps out of the record, since records are published."""
    _private.append({})
    try:
        yield _private[-1]
    finally:
        _private.pop()


def observed(
    work: Callable[[], Result], recipe: RunRecipe | FigureRecipe
) -> tuple[Result, dict[str, str]]:
    """Do a job's work, and return the state of all that it read beyond its recipe, by name."""
    if not (own_functions(recipe) and paths.CONFIG.is_file()):
        return work(), {}
    result, observer, outputs = _attempt(work, recipe)
    if changed := _changed_inputs(observer):
        # Either the code wrote these unobserved, or the user edited them. Only code does it twice.
        _say(f"{min(changed)} changed during the job, which therefore runs again")
        second = _attempt(work, recipe)
        rewritten = changed & _changed_inputs(second[1])
        if rewritten != changed:
            result, observer, outputs = second
        for file in sorted(rewritten):
            _say(f"{file} changed again, so it counts as an output of your code")
        outputs = observer.register_outputs({file: digests.of_file(file) for file in rewritten})
    found = _observed_reads(observer, outputs)
    shared, private = _unobserved_reads(observer, outputs)
    found = {name: reads.state(name) for name in _imported(observer)} | shared | found
    private |= {name: found.pop(name) for name in list(found) if SECRET.fullmatch(name)}
    for collected in _private:
        collected |= private
    in_recipe = [*recipe["code"], *recipe["libraries"]]
    return result, {k: v for k, v in sorted(found.items()) if k.partition(" ")[2] not in in_recipe}


def _say(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def _attempt(
    work: Callable[[], Result], recipe: RunRecipe | FigureRecipe
) -> tuple[Result, Observer, dict[str, str]]:
    """Run the work once. Return its result, its observer, and the origins of what it wrote."""
    code = [name for name in recipe["code"] if name.endswith(".py")]
    observer, variables = Observer(code, own_functions(recipe)), dict(os.environ)
    with contextlib.ExitStack() as cleanup:
        try:
            result = observer.run(work, cleanup)
        finally:
            os.environ.clear()
            os.environ.update(variables)
            if observer.wrote:
                usercode.unload()
                gc.collect()  # which flushes any file that the code left open
            outputs = observer.register_outputs({})
    return result, observer, outputs


def _changed_inputs(observer: Observer) -> set[str]:
    """Return the user's files that may have been read, and were changed by no observed write."""
    if not (observer.baseline and observer.is_blind):
        return set()
    named, was_read = observer.named(), observer.files()
    changed = observer.baseline.changes(unobserved.scan(named | was_read))
    scope = [*named, *was_read, *filter(None, [observer.tree])]
    return {
        file
        for file in changed & observer.baseline.users
        if any(trees.counts(file, tree) for tree in scope) and written.origin(file) is None
    }


def _observed_reads(observer: Observer, outputs: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for name, before in observer.found.items():
        kind, _, place = name.partition(" ")
        now = reads.state(name)
        if kind == "variable":
            found[name] = now
        elif kind == "folder" and _is_written_to(place, outputs):
            found[f"entries {place}"] = reads.entries(place, unobserved.outputs(trees.scan()))
        elif (
            kind == "path" and os.path.isdir(place) and (before == ABSENT or written.origin(place))
        ):
            continue  # a folder for outputs, made by this job or by another
        elif place in outputs:
            found[f"updated {place}"] = outputs[place]
        elif now == ABSENT and (before != ABSENT or place in observer.wrote):
            continue  # a scratch file
        elif kind == "file" and now != before:
            raise InputError(f"the {name} changed during the build. Build again")
        elif kind != "path" or f"file {place}" not in observer.found:
            found[name] = before
    return found


def _is_written_to(folder: str, outputs: Mapping[str, str]) -> bool:
    return any(Path(place).is_relative_to(folder) for place in outputs)


def _unobserved_reads(
    observer: Observer, own_outputs: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return all that might have been read unobserved: for the record, and for the manifest."""
    shared: dict[str, str] = {}
    private = {f"variable {name}": reads.state(f"variable {name}") for name in _variables(observer)}
    if observer.tree is None:
        return shared, private
    project = trees.scan()
    outputs = unobserved.outputs(project)
    for place in {observer.tree, *observer.named()}:
        files = project if place == observer.tree else trees.scan(place)
        if (
            place in files
            and place in outputs
            and _is_named_as_output(place, observer, own_outputs)
        ):
            continue
        if place in files and files[place].size <= trees.BUDGET:
            is_program = place not in project and os.access(place, os.X_OK)
            (private if is_program else shared)[f"file {place}"] = digests.of_file(place)
        elif files.keys() - outputs.keys() or place == observer.tree:
            state = trees.measure(place, files, outputs)
            shared[f"tree {place}"], private[f"local {place}"] = state
    if _changed_inputs(observer):
        shared[f"tree {observer.tree}"] = EDITED
    return shared, private


def _is_named_as_output(file: str, observer: Observer, own_outputs: Mapping[str, str]) -> bool:
    """Tell whether the code names a job's output in order to write it, rather than to read it.

    Two jobs of the same code that each write a file would otherwise keep each other stale.
    """
    writers = written.last_entry(file).code or observer.code
    same_code = not set(writers).isdisjoint(observer.code)
    return file in own_outputs or file.endswith(trees.LOGS) or bool(own_outputs and same_code)


def _variables(observer: Observer) -> set[str]:
    """Return the variables that its commands expand, or that it may look up in a copy."""
    names = set(re.findall(r"\$\{?([A-Za-z_]\w*)", " ".join(observer.commands)))
    if observer.copied_environment or observer.tree == trees.PROJECT:
        literals = (text for _, text in unobserved.literals_in(observer.python_files))
        names |= {text for text in literals if re.fullmatch(r"[A-Z][A-Z0-9_]+", text)}
        prefixes = tuple(name for name in names if name.endswith("_"))
        names |= {name for name in os.environ if name.startswith(prefixes)}
    return {name for name in names if not PER_JOB.fullmatch(name)}


def _imported(observer: Observer) -> Iterator[str]:
    """Name the package's modules and the libraries that the code names, or that it loaded."""
    names = set(observer.modules)
    for file in observer.python_files:
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            names |= sources.analyse(Path(file), "").imports
    ours = sources.closure(names)
    yield from (f"module {name}" for name in ours)
    yield from (f"library {name}" for name in reads.libraries_of(ours.values()))
    distributions = functools.cache(metadata.packages_distributions)
    for top in {name.partition(".")[0] for name in names} - sys.stdlib_module_names:
        # A pool's workers may have imported what this process has not.
        if (top in sys.modules or observer.is_blind) and top != sources.PACKAGE:
            if top in distributions():
                yield from (f"library {name}" for name in distributions()[top])
            elif place := getattr(sys.modules.get(top), "__file__", None):
                yield f"file {unobserved.place_of(place, observer.root)}"
