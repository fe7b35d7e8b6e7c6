import shlex
import sys

from snakemake.utils import min_version

from learndyn import sources

min_version("9.27")
sources.pin()

from learndyn.pipeline import ledger, needs, report as reporting
from learndyn.pipeline.build import STAMP, Build
from learndyn.pipeline.project import FORMATS
from learndyn.pipeline.scaffold import SHIPPED

reporting.build_first()
BUILD = Build(config, lambda: workflow.cores)
LEDGER = [str(path) for path in ledger.FILES.values()]

ENVIRONMENT = str(SHIPPED / "environment.yml")


report: "../report/workflow.rst"


wildcard_constraints:
    key="[0-9a-f]{20}",
    kind="theory|simulation|analysis",
    name="(?:draft/)?[^/]+",


def job_command(wildcards):
    """-P keeps a stray random.py or numbers.py in the project from shadowing a library."""
    return f"{shlex.quote(sys.executable)} -P -m learndyn.pipeline.job"


def figures_in(group):
    return lambda wildcards: BUILD.targets(group)


def ancient_if_current(name, paths):
    """Ignore the times of a current figure's inputs.

    A stale figure's inputs must not be ancient: below an ancient file whose job is forced, or was
    interrupted, Snakemake skips every job and still reports success.
    """
    return ancient(paths) if BUILD.is_current(name) else paths


def runs_of_plot(wildcards):
    return ancient_if_current(wildcards.name, BUILD.runs(wildcards.name, wildcards.key))


def cached_plot(wildcards):
    return ancient_if_current(wildcards.name, BUILD.plots(wildcards.name))


def missing_runs(wildcards):
    return BUILD.missing_runs(wildcards.name)


def key_of_plot(wildcards):
    return BUILD.key(wildcards.name)


def stamp_if_stale(wildcards):
    return [] if BUILD.is_current(wildcards.name) else [STAMP]


def need_of_run(name):
    return lambda wildcards: needs.of(wildcards.key, name)


def figures_of_gallery(wildcards):
    BUILD.as_in_the_files("the gallery")
    return BUILD.targets("all")


def refuse_target(wildcards):
    BUILD.refuse(wildcards.target)


def caption_of_figure(wildcards):
    return BUILD.caption(wildcards.name)


def caption_of_ledger(wildcards):
    return reporting.Caption(reporting.describe_ledger)


def reported(path, extension):
    """Put a figure's picture, its PDF and its numbers in the report."""
    category = {"png": "Figures", "pdf": "Figures as PDF", "csv": "Data"}.get(extension)
    if category is None:
        return path
    return report(path, "../report/caption.rst", category, labels={"figure": "{name}"})


def ledger_if_reporting(wildcards):
    return LEDGER if reporting.is_wanted() else []


def runs_to_examine(wildcards):
    return BUILD.runs_to_examine(wildcards.key)


def parts_of_ledger(wildcards):
    return ancient(BUILD.parts()) if BUILD.is_ledger_current() else BUILD.parts()


def stamp_if_ledger_stale(wildcards):
    return [] if BUILD.is_ledger_current() else [STAMP]


def key_of_ledger(wildcards):
    return BUILD.ledger_key()


def ledger_to_check(wildcards):
    return ancient(LEDGER) if BUILD.is_ledger_current() else LEDGER


def checked_ledger(wildcards):
    return f"results/claims/{BUILD.ledger_key()}.passed"
