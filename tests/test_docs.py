"""The manual's examples give the numbers that it shows, and all that it names exists."""

import inspect
import re
import runpy
import shutil
from collections import defaultdict
from decimal import Decimal

import pytest
from PIL import Image

import learndyn as ld
from learndyn import cli
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from sandbox import OTHER, REPOSITORY, needs_latex

DOCS = REPOSITORY / "docs"
MANUAL = [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]
EXAMPLES = runpy.run_path(str(DOCS / "draw_examples.py"))
NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
CODE_BLOCK = r"(?ms)^```.*?^```"


def text_of(path):
    return path.read_text("utf-8")


def prose_of(page):
    return re.sub(CODE_BLOCK, "", text_of(page))


def blocks(language, containing):
    """Return the manual's code blocks that contain some text, named by their page and line."""
    return [
        pytest.param(
            block[1], id=f"{page.name}:{block.string.count(chr(10), 0, block.start()) + 1}"
        )
        for page in MANUAL
        for block in re.finditer(rf"```{language}\n(.*?)```", text_of(page), re.S)
        if containing in block[1]
    ]


def agrees(printed, comment):
    """Compare printed numbers with those of a comment: to the digits shown, or within its ±."""
    shown, _, margin = comment.partition("±")
    expected = [Decimal(number) for number in re.findall(NUMBER, shown)]
    found = [Decimal(number) for number in re.findall(NUMBER, printed)]
    return 0 < len(found) == len(expected) and all(
        abs(value - wanted) <= (Decimal(margin) if margin else half_unit(wanted))
        for value, wanted in zip(found, expected, strict=True)
    )


def half_unit(number):
    """Return half a unit of a number's last digit."""
    return Decimal(5).scaleb(number.as_tuple().exponent - 1)


@pytest.mark.parametrize(
    ("printed", "comment", "expected"),
    [
        ("[0.12349 2.]", "[0.123 2.00]", True),
        ("[0.12351 2.]", "[0.123 2.00]", False),
        ("1.26e-05", "1.3e-05", True),
        ("1.26e-06", "1.3e-05", False),
        ("-0.5", "0.5", False),
        ("0.5 0.5", "0.5", False),
        ("nan", "0.5", False),
        ("nan", "", False),
        ("0.52", "0.50 ± 0.03", True),
        ("0.54", "0.50 ± 0.03", False),
    ],
)
def test_the_comparison_of_printed_numbers(printed, comment, expected):
    assert agrees(printed, comment) == expected


@pytest.mark.parametrize("code", blocks("python", "print("))
@pytest.mark.slow
def test_python_examples_print_what_their_comments_show(code, empty):
    printed = defaultdict(str)

    def record(*values):
        printed[inspect.currentframe().f_back.f_lineno] += " ".join(map(str, values)) + "\n"

    empty.figure("mine", EXAMPLES["illustrated_figures"]()["sweep"])
    exec(code, {"print": record})
    wrong = [
        (line, printed[number])
        for number, line in enumerate(code.splitlines(), 1)
        if "print(" in line and not agrees(printed[number], line.partition("  # ")[2])
    ]
    assert wrong == []


def test_every_other_python_example_is_a_file_that_a_figure_example_uses():
    figures = "".join(each.values[0] for each in blocks("yaml", "panels:"))
    for (code,) in (each.values for each in blocks("python", "")):
        assert "print(" in code or code.splitlines()[0].removeprefix("# ") in figures


@pytest.fixture
def project(empty):
    """A project with the code and data that the manual shows."""
    shutil.copytree(REPOSITORY / "config/examples", empty.root / "config/examples")
    for path, text in EXAMPLES["example_files"]().items():
        empty.write(path, text)
    return empty


@pytest.mark.parametrize("text", blocks("yaml", "panels:"))
def test_figure_examples_are_valid(text, project):
    project.figure("mine", text)
    assert plan(Project(), "mine").runs


@pytest.mark.slow
def test_figure_examples_with_python_files_or_quoted_numbers_build(project):
    examples = [each.values[0] for each in blocks("yaml", "panels:")]
    chosen = [text for text in examples if "function:" in text or "numbers:" in text]
    for number, text in enumerate(chosen):
        project.figure(f"example{number}", text)
    project.write("config/config.yaml", "")
    assert project.build().counts["publish"] == len(chosen) > 0


@pytest.mark.parametrize("rules", blocks("snakemake", "poster"))
@needs_latex
@pytest.mark.slow
def test_the_rule_for_a_poster(rules, built):
    built.write("Snakefile", (built.root / "Snakefile").read_text() + rules)
    built.write("paper.yaml", "dpi: 20")
    built.figure("fig3", OTHER)
    built.build("poster.png")
    assert (built.root / "poster.png").read_bytes().startswith(b"\x89PNG")


def test_each_picture_was_drawn_from_the_example_above_it():
    sources = {}
    for path in (DOCS / "images").iterdir():
        with Image.open(path) as image:
            sources[path.stem] = image.info["source"]
    expected = {name: EXAMPLES["source"](name) for name in EXAMPLES["illustrated_figures"]()}
    assert sources == expected, "run: make docs-images"


def anchors(page):
    """Return the anchors that GitHub makes from a page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def exists(target, source, folder):
    """Tell whether the target of a link in the file ``source`` exists, starting from a folder."""
    path, _, anchor = target.partition("#")
    file = folder / path if path else source
    return file.exists() and (not anchor or anchor in anchors(file))


@pytest.mark.parametrize("page", [*MANUAL, REPOSITORY / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_and_their_anchors_exist(page):
    targets = re.findall(r"\]\((?!http)([^)]+)\)", prose_of(page))
    assert [target for target in targets if not exists(target, page, page.parent)] == []


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)\)", text_of(MANUAL[0])))
    assert linked == {page.name for page in MANUAL[1:]}


def source_files():
    """Yield the text files whose comments, docstrings and messages a user may read."""
    yield from (REPOSITORY / name for name in ("Makefile", "Snakefile"))
    for folder in "lib", "workflow", "config", "profiles":
        for suffix in "py", "smk", "yaml", "json", "tex", "rst", "mplstyle":
            yield from (REPOSITORY / folder).rglob(f"*.{suffix}")


def test_paths_and_pages_that_the_manual_and_the_sources_name_exist():
    folders = "docs|lib|tests|workflow|benchmarks|profiles|config"
    path = rf"(?<![\w/.-])(?:{folders})/[\w/.-]*[\w/](?:#[\w-]+)?(?![\w/*{{.-]*[*{{])"
    a_users_file = r"config/figures/(NAME|mine|first)\.yaml|workflow/Snakefile"
    missing = []
    for file in *MANUAL, *source_files():
        text = text_of(file)
        named = [each for each in re.findall(path, text) if not re.fullmatch(a_users_file, each)]
        if file.suffix != ".md":  # links in docstrings are copied into docs/reference.md
            named += [f"docs/{each}" for each in re.findall(r"\]\(([\w-]+\.md[\w#-]*)\)", text)]
        missing += [(file.name, each) for each in named if not exists(each, file, REPOSITORY)]
    assert missing == []


def test_commands_and_names_in_the_manual_exist():
    def named(pattern):
        found = {name for page in MANUAL for name in re.findall(pattern, text_of(page))}
        assert found, pattern
        return found

    def stems(pattern):
        return {path.stem for path in REPOSITORY.glob(pattern)}

    targets = re.findall(r"(?m)^([\w-]+):", text_of(REPOSITORY / "Makefile"))
    commands = [each.name or each.callback.__name__ for each in cli.app.registered_commands]
    assert named(r"(?m)(?:`|^)make ([a-z][\w-]*)(?:`| +#)") <= set(targets)
    assert named(r"`learndyn (\w+)") <= set(commands)
    assert named(r"\bld\.(\w+)") <= set(ld.__all__)
    assert named(r"[Tt]he\sfigures? \[?`(\w+)`") <= stems("config/figures/*.yaml")
    assert {f"bench_{n}" for n in named(r"[Bb]enchmarks? `(\w+)`")} <= stems("benchmarks/*.py")


def test_the_reserved_names_are_those_of_the_workflow():
    files = [REPOSITORY / "Snakefile", *(REPOSITORY / "workflow").rglob("*.smk")]
    rules = re.findall(r"(?m)^ *(?:rule|checkpoint) (\w+):", "".join(map(text_of, files)))
    section = prose_of(DOCS / "building.md").split("### Reserved names")[1].split("The names of")[0]
    assert set(re.findall(r"`(\w+)`", section)) == {*rules, "all", "draft"}
