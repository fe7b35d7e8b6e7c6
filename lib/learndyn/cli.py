"""The ``learndyn`` command. Each subcommand imports what it needs only once it runs."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from learndyn.exceptions import InputError
from learndyn.paths import DRAFTS, EXPORTS, FORMATS, PUBLISHED, find_root, in_project
from learndyn.pipeline.filesystem import explain
from learndyn.pipeline.processes.preloading import fix_environment

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
console = Console(highlight=False)

Figures = Annotated[
    list[str] | None,
    typer.Argument(help="Names or paths of figures, or names of lists; by default all."),
]


def _show(renderable: Any) -> None:
    """Print a rich object: wrapped in a terminal, and with unbroken lines in a pipe."""
    if console.is_terminal:
        console.print(renderable)
        return
    wide = Console(width=1 << 16, highlight=False)
    for line in wide.render_lines(renderable, pad=False):
        print("".join(segment.text for segment in line).rstrip())


@contextlib.contextmanager
def _in_project() -> Iterator[Any]:
    from learndyn.pipeline.runner.configuration import configured

    with in_project(Path.cwd()):
        yield configured().project()


def _version(requested: bool) -> None:
    if requested:
        print(f"learndyn {metadata.version('learndyn')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Start a project, and watch or inspect its figures. To build them once, run snakemake."""


@app.command()
def audit(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Figures, NetCDF runs or a paper's PDF; by default all in figures/."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    recompute: Annotated[
        bool, typer.Option("--recompute", help="Run everything again, ignoring the cache.")
    ] = False,
    code: Annotated[
        list[Path] | None,
        typer.Option(help="With --recompute: your copy of a file that a record names."),
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="With --recompute: raise a limit."),
    ] = None,
) -> None:
    """Say how a file was made, and whether it is still current.

    Exit codes: 0 current (outside a project, read), 3 stale, 4 altered, 5 unreadable,
    6 different when recomputed, 7 not recomputed or not judged. The highest that applies is given.
    """
    from learndyn.audit.command import Audit

    if (code or limit) and not recompute:
        raise InputError("--code and --limit belong with --recompute")
    context = _recomputer(code or [], limit or []) if recompute else contextlib.nullcontext()
    with context as recomputer:
        run = Audit(recomputer, show_records=bool(files), show=None if as_json else _show)
        for path in files or _published():
            run.add(path)
    print(json.dumps(run.report, indent=1) if as_json else run.summary())
    raise typer.Exit(run.exit_code())


@app.command()
def extract(
    file: Annotated[Path, typer.Argument(help="A figure, or a paper's PDF.")],
    figure: Annotated[
        str | None, typer.Argument(help="The figure's name, if a paper holds several.")
    ] = None,
) -> None:
    """Print a figure file that rebuilds a figure, and name the other files that it needs."""
    from learndyn.audit.extract import figure_file, record_in

    try:
        sys.stdout.buffer.write(figure_file(record_in(file, figure)).encode())
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _published() -> list[Path]:
    """Return the files in figures/ to audit: all but hidden ones and the user's own."""
    from learndyn.audit.reading import holds_record
    from learndyn.pipeline.publishing import numbers

    with _in_project() as project:
        names = project.figures()
        files = [
            path.absolute()
            for pattern in ("[!.]*", f"{DRAFTS}[!.]*")
            for path in sorted(PUBLISHED.glob(pattern))
            if (path.suffix[1:] in FORMATS and path.stem in names)
            or (path.suffix[1:] in (*FORMATS, *EXPORTS) and holds_record(path))
            or (path in numbers.FILES and numbers.are_published())
        ]
    if not files:
        raise InputError(f"there is nothing in {PUBLISHED}/ to audit; build with snakemake")
    return [Path(os.path.relpath(path)) for path in files]


@contextlib.contextmanager
def _recomputer(code: list[Path], overrides: list[str]) -> Iterator[Any]:
    from learndyn.audit.recompute import Recomputer
    from learndyn.models.limits import Limits

    limits = {}
    if find_root(Path.cwd()):
        with _in_project() as project:
            limits = project.config.limits.describe()
    for override in overrides:
        name, _, limits[name] = override.partition("=")
    try:
        checked = Limits.parse(limits)
    except InputError as error:
        raise InputError(f"--limit {error}") from None
    with tempfile.TemporaryDirectory(prefix="learndyn-") as scratch:
        if code:  # numba's own cache would miss edits to what the user's code compiles
            os.environ["NUMBA_CACHE_DIR"] = scratch
        yield Recomputer(code, checked)


@app.command()
def status(figures: Figures = None) -> None:
    """Say what a build will run, and why. Nothing is changed."""
    from learndyn.audit import display, verdicts

    invalid = False
    with _in_project() as project:
        for name in project.select(figures or ["all"]):
            forecast = verdicts.forecast(project, name)
            invalid |= forecast.state == "invalid"
            _show(display.forecast_tree(forecast))
    raise typer.Exit(int(invalid))


@app.command()
def watch(
    figures: Figures = None,
    draft: Annotated[bool, typer.Option("--draft", help="Build their drafts.")] = False,
    profile: Annotated[
        str | None, typer.Option(help="A Snakemake profile, such as profiles/slurm.")
    ] = None,
) -> None:
    """Rebuild figures whenever a file that they depend on is saved, until Ctrl-C."""
    from learndyn.pipeline.runner.watch import Watch

    with in_project(Path.cwd()), contextlib.suppress(KeyboardInterrupt):
        Watch(Path.cwd(), figures or ["all"], draft, profile).run()


@app.command("list")
def list_figures() -> None:
    """List the figures, with their state and their captions."""
    from learndyn.audit import display, verdicts

    with _in_project() as project:
        for name in project.figures():
            _show(display.summary_tree(verdicts.forecast(project, name)))
        for group, names in project.config.lists.items():
            _show(display.plain(f"list {group}: {', '.join(names)}"))


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="A new or an existing folder.")],
    empty: Annotated[
        bool, typer.Option("--empty", help="Start from one small figure and a paper.tex instead.")
    ] = False,
) -> None:
    """Create a project, with the shipped figure files. Nothing is overwritten."""
    from learndyn.pipeline.scaffold import create_project

    created = create_project(folder, empty)
    for path in (path for path, new in created.items() if not new):
        print(f"kept {path}")
    target = "paper.pdf" if empty else "figures/fig3.pdf"
    print(f"wrote {sum(created.values())} files in {folder}; there, try: snakemake {target}")


@app.command()
def gc(
    delete: Annotated[bool, typer.Option("--delete", help="Delete them.")] = False,
) -> None:
    """List the cached runs and plots that no figure uses."""
    from learndyn.pipeline.cache.garbage import unused

    with _in_project() as project:
        paths = unused(project)
        runs = [path for path in paths if path.suffix == ".nc"]
        size = sum(path.stat().st_size for path in paths) / 1e6
        for path in runs:
            print(path)
        for path in paths if delete else ():
            path.unlink()
            if "jobs" in path.parts and not any(path.parent.iterdir()):
                path.parent.rmdir()
    others = len(paths) - len(runs)
    summary = f"{len(runs)} runs and {others} plots, logs and recipes ({size:.1f} MB)"
    print(f"deleted {summary}" if delete else f"unused: {summary}; --delete removes them")


def main() -> None:
    fix_environment()
    try:
        app()
    except InputError as error:
        sys.exit(error.report())
    except OSError as error:
        sys.exit(f"error: {explain(error)}")


if __name__ == "__main__":
    main()
