# A project's Snakefile includes this after the workflow, as learndyn.snakefile("manuscript").
import sys

LEARNDYN_MANUSCRIPT_INPUTS = []
"""Add to this the files of a paper that other rules of yours make."""


rule compile_manuscript:
    """Compile NAME.tex with latexmk whenever a file that it reads has changed."""
    input:
        rules.all.input,
        LEARNDYN.NUMBERS[0],
        lambda wildcards: [
            each for each in LEARNDYN_MANUSCRIPT_INPUTS if each != f"{wildcards.manuscript}.pdf"
        ],
        tex="{manuscript}.tex",
        changed=LEARNDYN.changes_to_manuscript,
    output:
        pdf=update("{manuscript}.pdf"),
    wildcard_constraints:
        manuscript=LEARNDYN.manuscripts,
    localrule: True
    params:
        python=lambda wildcards: sys.executable,
    message:
        "{input.tex}: compiling with latexmk"
    shell:
        "{params.python:q} -m learndyn.pipeline.publishing.latexmk {input.tex:q}"
