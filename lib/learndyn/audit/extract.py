"""``learndyn extract``: writing a figure file that rebuilds a figure, from its record."""

import io
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.representer import SafeRepresenter

from learndyn.audit import manuscript
from learndyn.audit.reading import Unreadable, included, read
from learndyn.audit.reconstruction import Reconstruction
from learndyn.exceptions import InputError
from learndyn.figures.export.brief import printable
from learndyn.figures.layout import Layout
from learndyn.figures.spec.figure import resolve
from learndyn.figures.spec.style import read_style
from learndyn.models.base import choose
from learndyn.models.limits import Limits
from learndyn.paths import DRAFTS, FIGURE_FILES, SHIPPED, STYLE
from learndyn.pipeline.cache.records import FigureRecord, encode, runs_in
from learndyn.pipeline.tracking.reads import ABSENT
from learndyn.runs.registry.lookup import restore
from learndyn.runs.request import Request

BLOCK_STYLE_KEYS = ("panels", "curves", "numbers")
"""The keys whose items stand on lines of their own."""


def _styled(value: Any, block: bool = False, key: str = "") -> Any:
    """Convert data for the YAML writer: block or flow style, and whole numbers as integers."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    if is_whole and key != "experiment":
        return int(value)
    styled: Any
    if isinstance(value, Mapping):
        styled = CommentedMap(
            (k, _styled(v, k in BLOCK_STYLE_KEYS and block, key if key == "experiment" else k))
            for k, v in value.items()
        )
    elif isinstance(value, list | tuple):
        styled = CommentedSeq(_styled(item, key in BLOCK_STYLE_KEYS, key) for item in value)
    else:
        return value
    (styled.fa.set_block_style if block and value else styled.fa.set_flow_style)()
    return styled


def _needed_files(record: FigureRecord, layout: Layout) -> Iterator[str]:
    parts: list[Mapping[str, Any]] = [record, *runs_in(record)]
    yield from (name for part in parts for name in part["code"] if name.endswith(".py"))
    for part in parts:
        for name, state in (part.get("inputs", {}) | part.get("reads", {})).items():
            kind, _, path = name.partition(" ")
            if kind in ("file", "folder") and state != ABSENT:
                yield path
    yield from (c.data.path for panel in layout.panels for c in panel.curves if c.data)
    yield from (path for panel in layout.panels for c in panel.curves for path, _ in c.files)


def _mismatch_warnings(text: str, record: FigureRecord) -> Iterator[str]:
    """Yield a warning unless the figure file ``text`` needs exactly the recorded results."""
    requested = set()

    def described(request: Request) -> str:
        return encode(request.describe() | {"may_diverge": False})  # formats 1 and 2 lack it

    def collect(request: Request) -> str:
        requested.add(described(request))
        return ""

    with tempfile.TemporaryDirectory(prefix="learndyn-") as folder:
        path = Path(folder, "figure.yaml")
        path.write_text(text, encoding="utf-8")
        try:
            resolve(path, Limits(file_kb=1e5, values=10**7), collect)
            runs = (restore(run["request"]) for run in record["runs"].values())
            if requested != set(map(described, runs)):
                yield "The record does not hold enough: this file asks for other runs than it did."
        except InputError as error:
            cause = str(error).splitlines()[0].partition(": ")[2]
            yield f"It could not be checked against the record here: {cause}"


def record_in(path: Path, name: str | None) -> FigureRecord:
    """Return the record of a figure, or of the one with this name in a manuscript."""
    paper = manuscript.search(path)
    try:
        texts = [picture.record for picture in paper.pictures if picture.record]
        records = [file.record for file in ([*map(included, texts)] or [read(path)])]
    except Unreadable as reason:
        raise InputError(paper.why_lost or str(reason)) from None
    figures = {record["name"]: record for record in records if record["type"] == "figure"}
    if not figures:
        raise InputError("it is a single run, and no figure")
    if name is None and len(figures) > 1:
        raise InputError(f"it holds several figures; add the name of one: {', '.join(figures)}")
    return figures[choose("figure", name or min(figures), figures)]


def figure_file(record: FigureRecord) -> str:
    """Return YAML that rebuilds a recorded figure, headed by comments on the files it needs."""
    layout, buffer = Layout.parse(record["layout"]), io.StringIO()
    writer = YAML()
    writer.representer.add_representer(type(None), SafeRepresenter.represent_none)
    writer.width = 4096
    writer.indent(mapping=2, sequence=4, offset=2)
    try:
        writer.dump(_styled(Reconstruction(layout, record["runs"]).figure(), block=True), buffer)
    except (LookupError, TypeError, AttributeError, StopIteration):
        raise InputError("its record is damaged") from None
    name = record["name"].removeprefix(DRAFTS)
    notes = [f"Save this as {FIGURE_FILES.as_posix()}/{name}.yaml."]
    if needed := sorted(set(_needed_files(record, layout))):
        notes += ["It needs these files of its author's:", *(f"  {file}" for file in needed)]
    shipped = read_style(SHIPPED / STYLE)
    if record["style"] != shipped:
        notes.append(f"Its {STYLE.as_posix()} differs from the one that learndyn ships in:")
        keys = sorted(
            k for k in shipped | record["style"] if shipped.get(k) != record["style"].get(k)
        )
        notes += [f"  {key}: {record['style'].get(key, '(not set)')}" for key in keys]
    notes += _mismatch_warnings(buffer.getvalue(), record)
    return "".join(f"# {printable(note)}\n" for note in notes) + buffer.getvalue()
