"""Compiling a manuscript with latexmk, and telling by content whether its PDF is up to date.

The workflow runs this module as a script, with the path of the main .tex file.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.files import write_atomically
from learndyn.notices import warn
from learndyn.paths import PUBLISHED, RESULTS
from learndyn.sources import digest

OPTIONS = "-norc", "-pdf", "-g", "-recorder", "-interaction=nonstopmode", "-halt-on-error"
RC_FILES = "latexmkrc", ".latexmkrc"
"""These are read only from the manuscript's folder, so that every machine uses the same engine."""
ERROR = re.compile(r"^(?:!|Collected error summary|.*---line \d+ of file).*(?:\n.+){0,8}", re.M)
"""The first lines of an error of TeX, of latexmk or of BibTeX."""
WARNING = re.compile(
    r"^(?:.* Warning: (?:Citation|Reference) .* undefined|Package learndyn Warning:"
    r"|Missing character:|No file .*\.(?:tex|bbl)\.$).*",
    re.M,
)
"""The lines of LaTeX's log which mean that something is missing from the page."""
MAX_WARNINGS = 10


def manuscripts() -> list[str]:
    """Return the project's .tex files, down to two folders deep, without their extension."""
    skipped = PUBLISHED.name, RESULTS.name
    patterns = ("[!.]*/" * depth + "[!.]*.tex" for depth in range(3))
    files = (path for pattern in patterns for path in Path().glob(pattern))
    return [path.with_suffix("").as_posix() for path in files if path.parts[0] not in skipped]


def _folder(tex: Path) -> Path:
    return RESULTS / "manuscripts" / tex.with_suffix("")


def _manifest(tex: Path) -> Path:
    """Return the file with the digests of the PDF and its sources, after a compile that worked."""
    return _folder(tex) / "learndyn-manifest.json"


def _recorded(tex: Path) -> dict[str, str | None]:
    return json.loads(_text(_manifest(tex)) or "{}")


def _state(files: Iterable[str]) -> dict[str, str | None]:
    """Return a digest of each file, and under "" a digest of the names of all .tex files.

    This reveals a new file that LaTeX reads only if it exists, which latexmk does not list.
    """
    digests = {f: digest(Path(f).read_bytes()) if os.path.isfile(f) else None for f in files}
    return digests | {"": digest(repr(sorted(manuscripts())).encode())}


def is_current(tex: Path) -> bool:
    recorded = _recorded(tex)
    return recorded == _state(recorded)


def was_compiled(tex: Path) -> bool:
    """Tell whether the PDF beside a source is the one that learndyn last compiled."""
    pdf = tex.with_suffix(".pdf")
    return digest(pdf.read_bytes()) == _recorded(tex).get(str(pdf))


def check_installed(tex: Path) -> None:
    if not shutil.which("latexmk"):
        raise InputError(
            f"compiling {tex} needs latexmk: on Debian, apt install latexmk texlive-latex-base"
        )


def _run(tex: Path, folder: Path) -> bool:
    """Run latexmk in the manuscript's own folder, and tell whether it succeeded."""
    folder.mkdir(parents=True, exist_ok=True)
    relative = os.path.relpath(folder.resolve(), tex.parent.resolve())
    outputs = f"-outdir={relative}", f"-auxdir={relative}", f"-deps-out={relative}/latexmk.deps"
    settings = [word for name in RC_FILES if (tex.parent / name).is_file() for word in ("-r", name)]
    with (folder / "latexmk.out").open("wb") as output:
        done = subprocess.run(
            ["latexmk", *OPTIONS, *settings, *outputs, f"./{tex.name}"],
            cwd=tex.parent,
            env=os.environ | {"max_print_line": "1000"},  # or TeX breaks its messages at 79
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    return done.returncode == 0


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""


def _sources(tex: Path, folder: Path) -> list[str]:
    """Return the files that latexmk lists, including those that LaTeX did not find."""
    listed = re.findall(r"^ +(.+?)\\?$", _text(folder / "latexmk.deps"), re.M)
    files = (tex.parent / name for name in (*listed, *RC_FILES))
    return [str(path) for path in files if not path.resolve().is_relative_to(folder.resolve())]


def compile_paper(tex: Path) -> list[str]:
    """Write the PDF beside the source and return LaTeX's warnings, or raise its first error."""
    folder, pdf = _folder(tex), tex.with_suffix(".pdf")
    log, compiled_before = folder / f"{tex.stem}.log", _manifest(tex).is_file()
    _manifest(tex).unlink(missing_ok=True)
    # Old .aux and .bbl files can hold errors that the sources no longer have.
    if not (compiled_before and _run(tex, folder)):
        shutil.rmtree(folder, ignore_errors=True)
        if not _run(tex, folder):
            output = folder / "latexmk.out"
            error = ERROR.search(_text(log)) or ERROR.search(_text(output))
            cause = error[0] if error else _text(output).strip().rpartition("\n\n")[2]
            raise InputError(f"{tex} does not compile; see {output}\n{cause}")
    write_atomically(pdf.resolve(), (folder / pdf.name).read_bytes())
    write_atomically(
        _manifest(tex), json.dumps(_state([str(pdf), *_sources(tex, folder)])).encode()
    )
    return list(dict.fromkeys(WARNING.findall(_text(log))))


def main(tex: Path) -> None:
    try:
        warnings = compile_paper(tex)
    except InputError as error:
        sys.exit(f"error: {error}")
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"{len(warnings) - MAX_WARNINGS} more; see {_folder(tex)}"]
    for warning in warnings:
        warn(f"{tex}: {warning}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
