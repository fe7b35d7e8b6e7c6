rule examine:
    """Check a group of claims, or one figure's simulation against its theory."""
    input:
        recipe=ancient("results/jobs/{key}/recipe.json"),
        runs=LEARNDYN.runs_read,
        valid=LEARNDYN.flags_of_runs_read,
    output:
        part="results/claims/{key}.json",
        manifest="results/manifests/claims/{key}.json",
        valid=touch("results/jobs/{key}/valid-claims"),
    log:
        "results/logs/claims/{key}.log",
    wildcard_constraints:
        key=LEARNDYN.KEY,
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title,
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} examine.py {input.recipe}"


rule compile_ledger:
    """Write the ledger whenever its bytes are not those of its cached parts."""
    input:
        unpack(LEARNDYN.parts_of_ledger),
    output:
        json=learndyn_ledger("json", "JSON"),
        page=learndyn_ledger("md", "Markdown"),
    log:
        "results/logs/ledger.log",
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("claims: writing results/claims.md"),
        recipe=LEARNDYN.recipe_of_ledger,
        caption=LEARNDYN.caption_of_ledger,
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} compile_ledger.py {params.recipe}"


rule check_verdicts:
    """Fail if a verdict is not the expected one. A separate rule, so the ledger is not deleted."""
    input:
        ledger=LEARNDYN.LEDGER,
    output:
        passed=touch("results/claims/{key}.passed"),
    log:
        "results/logs/claims/verdicts-{key}.log",
    wildcard_constraints:
        key=LEARNDYN.KEY,
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("claims: checking the verdicts"),
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} check_verdicts.py {input.ledger}"


rule claims:
    input:
        LEARNDYN.LEDGER,
        LEARNDYN.checked_ledger,
