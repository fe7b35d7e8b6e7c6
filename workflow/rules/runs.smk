rule compute:
    """Solve, simulate or analyse one model. The key says all that the result depends on."""
    output:
        run="results/runs/{kind}/{key}.nc",
        manifest="results/manifests/{kind}/{key}.json",
    log:
        "results/logs/runs/{kind}/{key}.log",
    wildcard_constraints:
        kind="theory|simulation|analysis",
        key=LEARNDYN.KEY,
    conda:
        LEARNDYN.no_environment
    threads: LEARNDYN.need("threads")
    resources:
        mem_mb=LEARNDYN.need("mem_mb"),
        runtime=LEARNDYN.need("runtime"),
    params:
        job=LEARNDYN.job,
    shell:
        "{params.job} compute {wildcards.key} {threads} 2>&1 | tee {log:q} >&2"
