"""The workflow follows Snakemake's conventions, and uses nothing private of it."""

import re

from sandbox import REPOSITORY

EXPECTED = {"Specify a conda environment or container for each rule."}
"""Our jobs run in Snakemake's own environment, whose versions are in the keys."""


def test_the_snakemake_linter_finds_nothing_unexpected(empty):
    text = empty.attempt("--lint").text
    assert set(re.findall(r"^ +\* (.+):$", text, re.M)) == EXPECTED, text


def test_no_private_name_of_snakemake_is_used():
    files = [
        *REPOSITORY.glob("lib/learndyn/pipeline/planning/*.py"),
        *REPOSITORY.glob("lib/learndyn/pipeline/runner/*.py"),
        *REPOSITORY.glob("lib/snakemake_*/*.py"),
        *REPOSITORY.glob("workflow/rules/*.smk"),
    ]
    text = "".join(path.read_text("utf-8") for path in files)
    used = {"config", "configfiles", "rules", "dag_settings", "execution_settings"}
    assert set(re.findall(r"workflow\.(?!rst)(\w+)", text)) == used
    assert not re.findall(
        r"(?<!self)\._[a-z]\w*|import inspect|_getframe", text.replace("._replace", "")
    )
