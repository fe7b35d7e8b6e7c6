for learndyn_list in LEARNDYN.list_names:

    rule:
        name:
            learndyn_list
        input:
            LEARNDYN.figures_in(learndyn_list),


rule explain_target:
    """Report a target that no other rule makes, such as a typo, and list the figures."""
    input:
        LEARNDYN.explain_target,
    output:
        "{target}",
    log:
        "results/logs/{target}.log",
    wildcard_constraints:
        target=LEARNDYN.unknown_target_pattern,
