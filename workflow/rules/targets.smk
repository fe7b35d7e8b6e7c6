for group in ["draft", *BUILD.project.config.lists]:

    rule:
        name:
            group
        input:
            figures_in(group),


rule explain_target:
    """Answer a target that no other rule makes with the list of those that exist."""
    input:
        refuse_target,
    output:
        "{target}",
    log:
        "results/logs/{target}.log",
    wildcard_constraints:
        target=r"(?!results/|figures/(?:draft/)?[^/]+\.(?:pdf|png|svg|csv)$).+",
