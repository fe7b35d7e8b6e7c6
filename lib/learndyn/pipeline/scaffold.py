"""Creating a new project, and locating the shipped workflow."""

from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.models.base import choose
from learndyn.paths import FIGURE_FILES, SHIPPED, STARTER, STARTER_SNAKEFILE

WITH_EXAMPLES = ("config/**/*", "profiles/**/*")
"""The files that a new project gets. The Snakemake rules stay in the package."""
WITHOUT_EXAMPLES = ("config/*.mplstyle", "config/*.json", "profiles/**/*")
"""The files that an empty project gets, beside those in starter/."""

GITIGNORE = """\
# The figures and their numbers are committed, so that a co-author needs only LaTeX.
/figures/draft/
/results/
/report.html
.snakemake/
.venv/
__pycache__/
"""

SNAKEFILE = STARTER_SNAKEFILE.read_text("utf-8")
PARTS = {"figures": "Snakefile", "manuscript": "workflow/rules/manuscript.smk"}


def snakefile(part: str = "figures") -> str:
    """Return the path of learndyn's Snakemake rules, for a project's Snakefile to include.

    The part ``"manuscript"``, included after the part ``"figures"``, compiles NAME.tex to NAME.pdf.
    """
    return str(SHIPPED / PARTS[choose("part", part, PARTS)])


def create_project(folder: Path, empty: bool = False) -> dict[Path, bool]:
    """Write a project's files, and return whether each was new. None is overwritten.

    A project that has figure files gets no examples.
    """
    files = {Path("Snakefile"): SNAKEFILE.encode(), Path(".gitignore"): GITIGNORE.encode()}
    origins: dict[Path, tuple[str, ...]] = {SHIPPED: WITHOUT_EXAMPLES}
    if not any((folder / FIGURE_FILES).glob("*")):
        origins |= {STARTER: ("**/*",)} if empty else {SHIPPED: WITH_EXAMPLES}
    for root, patterns in origins.items():
        for source in sorted(path for pattern in patterns for path in root.glob(pattern)):
            if source.is_file() and source.parent.name != "__pycache__":
                files[source.relative_to(root)] = source.read_bytes()
    created = {}
    for name, data in files.items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            created[path] = not (path.exists() or path.is_symlink())
            if created[path]:
                path.write_bytes(data)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
    return created
