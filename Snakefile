include: "workflow/rules/common.smk"


rule all:
    input:
        figures_in("all"),
    default_target: True


include: "workflow/rules/runs.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/targets.smk"
