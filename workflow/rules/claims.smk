rule examine:
    """Check a group of claims, or one figure's simulation against its theory."""
    input:
        runs=runs_to_examine,
    output:
        part="results/claims/{key}.json",
    log:
        "results/logs/claims/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job_command,
    shell:
        "{params.job} examine {wildcards.key} 2>&1 | tee {log:q} >&2"


rule compile_ledger:
    """Write the ledger whenever its bytes are not those of its cached parts."""
    input:
        parts=parts_of_ledger,
        stamp=stamp_if_ledger_stale,
    output:
        json=report(
            "results/claims.json", "../report/caption.rst", "Claims", labels={"ledger": "JSON"}
        ),
        page=report(
            "results/claims.md", "../report/caption.rst", "Claims", labels={"ledger": "Markdown"}
        ),
    log:
        "results/logs/ledger.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job_command,
        key=key_of_ledger,
        caption=caption_of_ledger,
    shell:
        "{params.job} compile_ledger {params.key} 2>&1 | tee {log:q} >&2"


rule check_verdicts:
    """Fail if a verdict is not the expected one. Being a rule apart, it leaves the ledger standing."""
    input:
        ledger=ledger_to_check,
    output:
        passed=touch("results/claims/{key}.passed"),
    log:
        "results/logs/claims/verdicts-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job_command,
    shell:
        "{params.job} check_verdicts 2>&1 | tee {log:q} >&2"


rule claims:
    input:
        LEDGER,
        checked_ledger,
