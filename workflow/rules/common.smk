# A project's own Snakefile shares this namespace, so it defines few names.
import snakemake.utils

import learndyn.sources

snakemake.utils.min_version("9.27")
learndyn.sources.pin()

import learndyn.pipeline.planning.rule_functions

# Its methods are the rules' input functions. docs/architecture.md explains the flags among them.
LEARNDYN = learndyn.pipeline.planning.rule_functions.Build(workflow, checkpoints)


report: "../report/workflow.rst"


def learndyn_figure(extension):
    """Keep an output until it is replaced, and list the PNG, PDF and CSV in the report."""
    path = update(f"figures/{{name}}.{extension}")
    category = {"png": "Figures", "pdf": "Figures as PDF", "csv": "Data"}.get(extension)
    if category is None:
        return path
    return report(path, "../report/caption.rst", category, labels={"figure": "{name}"})


def learndyn_ledger(extension, label):
    path = update(f"results/claims.{extension}")
    return report(path, "../report/caption.rst", "Claims", labels={"ledger": label})
