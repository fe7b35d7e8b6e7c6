"""Draw docs/images/ from the figure files that the manual shows: ``make docs-images``.

A figure file gets a picture if a link to images/NAME.png follows its code block. Each picture
stores the text that it was drawn from, so that a test can tell when it is out of date.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

DOCS = Path(__file__).parent
MANUAL = "\n".join(page.read_text("utf-8") for page in sorted(DOCS.glob("*.md")))
DPI = 130

SHELL_FILE = r"cat > (\S+) <<'EOF'\n(.*?)EOF\n"
PYTHON_FILE = r"```python\n# (\S+\.py)\n(.*?)```"
ILLUSTRATED_BLOCK = r"```\w+\n([^`]*)```\n\n!\[[^]]*\]\(images/(\w+)\.png\)"


def example_files() -> dict[str, str]:
    """Return the data and code files that the manual shows, by their paths in a project."""
    files = re.findall(SHELL_FILE, MANUAL, re.S) + re.findall(PYTHON_FILE, MANUAL, re.S)
    return {path: text for path, text in files if not path.endswith(".yaml")}


def illustrated_figures() -> dict[str, str]:
    """Return the figure files that have a picture, by the picture's name."""
    figures = {}
    for block, name in re.findall(ILLUSTRATED_BLOCK, MANUAL):
        written_by_shell = dict(re.findall(SHELL_FILE, block, re.S))
        figures[name] = written_by_shell.get(f"config/figures/{name}.yaml", block)
    return figures


def source(name: str) -> str:
    """Return the text of an illustrated figure file, and of the files that it names."""
    figure = illustrated_figures()[name]
    return figure + "".join(text for path, text in example_files().items() if path in figure)


def _save_small_copy(original: Path, name: str) -> None:
    with Image.open(original) as image:
        scale = DPI / image.info["dpi"][0]
        size = round(image.width * scale), round(image.height * scale)
        small = image.convert("RGB").resize(size, Image.Resampling.LANCZOS)
    metadata = PngInfo()
    metadata.add_text("source", source(name))
    small = small.quantize(256, Image.Quantize.FASTOCTREE)
    small.save(DOCS / "images" / f"{name}.png", optimize=True, pnginfo=metadata)


def main() -> None:
    figures = illustrated_figures()
    files = example_files() | {f"config/figures/{name}.yaml": figures[name] for name in figures}
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        subprocess.run(
            [sys.executable, "-m", "learndyn.cli", "init", "--empty", folder], check=True
        )
        for path, text in files.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text(text, encoding="utf-8")
        subprocess.run([sys.executable, "-m", "snakemake"], cwd=project, check=True)
        for name in figures:
            _save_small_copy(project / "figures" / f"{name}.png", name)


if __name__ == "__main__":
    main()
