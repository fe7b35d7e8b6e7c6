rule compute:
    """Solve, simulate or analyse one model. The key says all that the result depends on."""
    output:
        run="results/runs/{kind}/{key}.nc",
    log:
        "results/logs/runs/{kind}/{key}.log",
    conda:
        ENVIRONMENT
    threads: need_of_run("threads")
    resources:
        mem_mb=need_of_run("mem_mb"),
        runtime=need_of_run("runtime"),
    params:
        job=job_command,
    shell:
        "{params.job} compute {wildcards.key} {threads} 2>&1 | tee {log:q} >&2"
