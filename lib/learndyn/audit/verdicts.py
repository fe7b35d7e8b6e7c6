"""Deciding whether a file is what its project would build now."""

import contextlib
import typing
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from learndyn import paths
from learndyn.audit import causes
from learndyn.audit.manuscript import IncludedPicture
from learndyn.audit.reading import FIGURE_READERS, Unreadable, included, read
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.files import read_or_empty
from learndyn.paths import FORMATS
from learndyn.pipeline.cache import manifests, recipes, storage
from learndyn.pipeline.cache.records import FigureRecord, Record, key_of, runs_in
from learndyn.pipeline.planning.plan import FigurePlan, plan
from learndyn.pipeline.publishing import numbers
from learndyn.pipeline.publishing.published_figures import exports_of, is_published
from learndyn.pipeline.runner.configuration import configured

Verdict = Literal["current", "read", "stale", "altered", "unreadable"]
Outcome = Literal["identical", "equal", "different", "not judged", "not recomputed"]
VERDICTS, OUTCOMES = typing.get_args(Verdict), typing.get_args(Outcome)


@dataclass
class Finding:
    """The verdict on one file. It is ``read`` if there is no project to compare the file with."""

    file: str
    verdict: Verdict
    causes: list[str] = field(default_factory=list)
    record: Record | None = None


@dataclass
class ManuscriptFinding(Finding):
    """The verdict on a figure in a manuscript. ``figure`` is the file that TeX included."""

    page: int = 0
    figure: str = ""


def audit(path: Path) -> Finding:
    """Return the verdict on a file, against its own project or else the working folder's."""
    if path.name in (each.name for each in numbers.FILES) and path.is_file():
        return _numbers(path)
    return _judge(path)


def audit_included(path: Path, picture: IncludedPicture) -> ManuscriptFinding:
    finding = _judge(path, picture.record)
    return ManuscriptFinding(**vars(finding), page=picture.page, figure=picture.name)


def root_of(path: Path) -> Path | None:
    return paths.find_root(path.absolute().parent) or paths.find_root(Path.cwd())


def _verdict(damage: list[str], changes: list[str], root: Path | None) -> Verdict:
    return "altered" if damage else "stale" if changes else "current" if root else "read"


def _judge(path: Path, included_record: str | None = None) -> Finding:
    """Return the verdict on a file, or on ``included_record``, of a figure inside that file."""
    try:
        record, problem = included(included_record) if included_record else read(path)
    except Unreadable as reason:
        return Finding(str(path), "unreadable", [str(reason)])
    absolute, root = path.absolute(), root_of(path)
    damage, changes = [problem] if problem else [], []
    if root is not None:
        with contextlib.chdir(root):
            damage += [] if included_record else _misplaced(absolute, record)
            damage += damaged_runs({run["key"]: run["request"]["kind"] for run in runs_in(record)})
            changes = changes_to(record)
    return Finding(str(path), _verdict(damage, changes, root), damage + changes, record)


def _numbers(path: Path) -> Finding:
    """Return the verdict on numbers.tex or numbers.json, from the figures behind its values."""
    data, root, changes = read_or_empty(path), root_of(path), list[str]()
    is_unedited = numbers.is_unedited(data, path.with_suffix(".tex"))
    damage = [] if is_unedited else ["it is not as it was written"]
    if root is not None:
        with contextlib.chdir(root):
            project = configured().project()
            for figure in (forecast(project, name) for name in numbers.figures(project)):
                if figure.state != "current":
                    changes += [f"{figure.name}: {cause}" for cause in figure.causes]
            if not (damage or changes or data in numbers.expected(project).values()):
                changes.append("it does not hold the numbers of the figures as they are now")
    return Finding(str(path), _verdict(damage, changes, root), damage + changes)


def _misplaced(path: Path, record: Record) -> list[str]:
    """Return a message if a file is named after another result or figure than it holds."""
    folder = path.parent.resolve()
    if record["type"] == "run":
        renamed = folder.parent == (paths.RESULTS / "runs").resolve() and path.stem != record["key"]
        return [f"it holds the run {record['key']}"] if renamed else []
    for prefix in ("", paths.DRAFTS):
        published = folder == (paths.PUBLISHED / prefix).resolve()
        if published and path.stem in paths.figure_names() and prefix + path.stem != record["name"]:
            return [f"it holds the figure {record['name']}"]
    return []


def damaged_runs(kinds: Mapping[str, str]) -> list[str]:
    """Return a message for each damaged result in the cache, among these {cache key: kind}."""
    messages = []
    for key, kind in kinds.items():
        try:
            if (path := paths.run_path(kind, key)).exists():
                storage.load(path)
        except InputError as error:
            messages.append(str(error))
    return messages


def changes_to(record: Record) -> list[str]:
    """Return a message for each change since a record was made that makes its result stale."""
    try:
        if record["type"] == "figure":
            if waiting := configured().pending_rules(record["name"]):
                return waiting
            return _figure_changes(record, plan(configured().project(), record["name"]))
        now, searches = recipes.for_run(record["request"]), recipes.for_searches(record["request"])
    except InputError as error:
        return [f"it cannot be built now: {line}" for line in str(error).splitlines()]
    changed_reads = manifests.changes_since(record)
    if key_of(now) == record["key"]:
        return changed_reads
    return causes.of_run(record, now, searches) + changed_reads or ["its recipe has changed"]


def _figure_changes(record: FigureRecord, now: FigurePlan) -> list[str]:
    runs = {key: run.recipe for key, run in now.runs.items()}
    differences = [] if now.key == record["key"] else causes.figure(record, now.recipe, runs)
    return differences + manifests.changes_since(record)


@dataclass
class BuildForecast:
    """What a build of one figure will do, and why."""

    name: str
    state: Literal["current", "stale", "altered", "missing", "invalid"]
    causes: list[str] = field(default_factory=list)
    jobs: dict[str, int] = field(default_factory=dict)
    caption: str = ""


def forecast(project: Project, name: str) -> BuildForecast:
    """Return whether a figure is current, stale etc., and the jobs it needs. Nothing is written."""
    waiting = configured().pending_rules(name)
    try:
        now = plan(project, name)
    except InputError as error:
        if not waiting:
            return BuildForecast(name, "invalid", str(error).splitlines())
    if waiting:
        is_built = paths.published_path(name, "pdf").exists()
        return BuildForecast(name, "stale" if is_built else "missing", waiting)
    return replace(_forecast(name, now), caption=now.recipe["layout"]["page"]["caption"])


def _forecast(name: str, now: FigurePlan) -> BuildForecast:
    damage = damaged_runs(now.kinds)
    jobs = Counter[str](manifests.invalid_runs(now.kinds).values())
    if not manifests.is_valid(paths.plot_manifest(name, now.key)):
        jobs["draw"] = 1
    elif is_published(name, now.key):
        return BuildForecast(name, "current")
    jobs["publish"] = 1
    published = [paths.published_path(name, kind) for kind in (*FORMATS, *exports_of(name))]
    if not any(path.exists() for path in published):
        return BuildForecast(name, "missing", ["it has not been built", *damage], dict(jobs))
    changes: list[str] = []
    for path in published:
        try:
            record, problem = read(path)
        except Unreadable as reason:
            damage.append(f"{path}: {reason}")
            continue
        problems = [*filter(None, [problem]), *_misplaced(path.absolute(), record)]
        damage += [f"{path}: {problem}" for problem in problems]
        if not problems and path.suffix in FIGURE_READERS and record["type"] == "figure":
            changes += _figure_changes(record, now)
    reasons = list(dict.fromkeys(damage + changes))
    if not reasons:
        reasons = ["the cache lacks its plot or some of its runs"]
        return BuildForecast(name, "current", reasons, dict(jobs))
    return BuildForecast(name, "altered" if damage else "stale", reasons, dict(jobs))
