include: "workflow/rules/common.smk"


rule all:
    default_target: True
    input:
        LEARNDYN.figures_in("all"),
        LEARNDYN.numbers_if_any,
        LEARNDYN.ledger_if_reporting,


include: "workflow/rules/inputs.smk"
include: "workflow/rules/examples.smk"
include: "workflow/rules/runs.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/targets.smk"
