rule examine:
    """Check a group of claims, or one figure's simulation against its theory."""
    input:
        runs=LEARNDYN.runs_to_examine,
    output:
        part="results/claims/{key}.json",
        manifest="results/manifests/claims/{key}.json",
    log:
        "results/logs/claims/{key}.log",
    wildcard_constraints:
        key=LEARNDYN.KEY,
    localrule: True
    params:
        title=LEARNDYN.title,
    message:
        "{params.title}"
    run:
        LEARNDYN.work("examine", log, wildcards.key)


rule compile_ledger:
    """Write the ledger whenever its bytes are not those of its cached parts."""
    input:
        parts=LEARNDYN.parts_of_ledger,
    output:
        json=learndyn_ledger("json", "JSON"),
        page=learndyn_ledger("md", "Markdown"),
    log:
        "results/logs/ledger.log",
    localrule: True
    params:
        key=LEARNDYN.key_of_ledger,
        caption=LEARNDYN.caption_of_ledger,
    message:
        "claims: writing results/claims.md"
    run:
        LEARNDYN.work("compile_ledger", log, params.key)


rule check_verdicts:
    """Fail if a verdict is not the expected one. Being a rule apart, it leaves the ledger standing."""
    input:
        ledger=LEARNDYN.LEDGER,
    output:
        passed=touch("results/claims/{key}.passed"),
    log:
        "results/logs/claims/verdicts-{key}.log",
    wildcard_constraints:
        key=LEARNDYN.KEY,
    localrule: True
    message:
        "claims: checking the verdicts"
    run:
        LEARNDYN.work("check_verdicts", log)


rule claims:
    input:
        LEARNDYN.LEDGER,
        LEARNDYN.checked_ledger,
