import shlex
import sys

from snakemake.utils import min_version

from learndyn import sources

min_version("9.27")
sources.pin()

from learndyn.pipeline.build import STAMP, Build
from learndyn.pipeline.project import FORMATS

BUILD = Build(config)

ENVIRONMENT = str(Path("environment.yml").absolute())


wildcard_constraints:
    key="[0-9a-f]{20}",
    kind="theory|simulation|analysis",
    name="[^/]+",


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


def key_of_plot(wildcards):
    return BUILD.key(wildcards.name)


def stamp_if_stale(wildcards):
    return [] if BUILD.is_current(wildcards.name) else [STAMP]


def threads_of_run(wildcards):
    return BUILD.threads(wildcards.key, workflow.cores)


def refuse_target(wildcards):
    BUILD.refuse(wildcards.target)
