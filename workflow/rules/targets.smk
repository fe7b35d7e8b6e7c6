for learndyn_list in LEARNDYN.list_names:

    rule:
        name:
            learndyn_list
        input:
            LEARNDYN.figures_in(learndyn_list),


rule explain_target:
    """Answer a mistyped figure, which no other rule makes, with the list of those that exist."""
    input:
        LEARNDYN.explain_target,
    output:
        "{target}",
    log:
        "results/logs/{target}.log",
    wildcard_constraints:
        target=LEARNDYN.unknown_target_pattern,
