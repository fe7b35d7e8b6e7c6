# In a command, {params.run_script} runs a script of workflow/scripts/ in a process that has the
# libraries loaded. It takes the job's title and its log before the script.


rule compute:
    """Solve, simulate or analyse one model; or do one block of that, or join the blocks."""
    input:
        recipe=ancient("results/jobs/{key}/recipe.json"),
        searches=LEARNDYN.runs_read,
        blocks=LEARNDYN.blocks_of_run,
        valid=LEARNDYN.flags_of_runs_read,
    output:
        run="results/runs/{kind}/{key}.nc",
        manifest="results/manifests/{kind}/{key}.json",
        valid=touch("results/jobs/{key}/valid-{kind}"),
    log:
        "results/logs/runs/{kind}/{key}.log",
    wildcard_constraints:
        kind="theory|simulation|analysis|blocks",
        key=LEARNDYN.KEY,
    resources:
        mem_mb=LEARNDYN.resource("mem_mb"),
        runtime=LEARNDYN.resource("runtime"),
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title,
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} compute.py "
        "{input.recipe} {output.run} {output.manifest} {input.blocks}"


checkpoint start_experiment:
    """Time an experiment's first runs, to choose its block size. A cheap one is finished here."""
    input:
        recipe=ancient("results/jobs/{key}/recipe.json"),
    output:
        started=touch("results/jobs/{key}/started"),
    log:
        "results/logs/runs/started/{key}.log",
    wildcard_constraints:
        key=LEARNDYN.KEY,
    resources:
        mem_mb=LEARNDYN.resource("mem_mb"),
        runtime=LEARNDYN.resource("runtime"),
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title,
        seconds=LEARNDYN.job_seconds,
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} start_experiment.py "
        "{input.recipe} {params.seconds}"
