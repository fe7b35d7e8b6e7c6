include: "workflow/rules/common.smk"


rule all:
    default_target: True
    input:
        figures_in("all"),


include: "workflow/rules/runs.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/targets.smk"
