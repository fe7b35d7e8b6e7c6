rule draw:
    """Draw a figure into the cache, in every format."""
    input:
        runs=runs_of_plot,
    output:
        plots=[f"results/figures/{{name}}-{{key}}.{each}" for each in (*FORMATS, "json")],
    log:
        "results/logs/figures/{name}-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job_command,
    shell:
        "{params.job} draw {wildcards.key} 2>&1 | tee {log:q} >&2"


rule publish:
    """Copy a figure to figures/ whenever the bytes there are not those of its cached plot."""
    input:
        plots=cached_plot,
        runs=missing_runs,
        stamp=stamp_if_stale,
    output:
        figures=[reported(f"figures/{{name}}.{each}", each) for each in FORMATS],
    log:
        "results/logs/published/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job_command,
        key=key_of_plot,
        caption=caption_of_figure,
    shell:
        "{params.job} publish {wildcards.name:q} {params.key} 2>&1 | tee {log:q} >&2"


rule gallery:
    """Write figures/README.md and its previews."""
    input:
        figures=figures_of_gallery,
    log:
        "results/logs/gallery.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job_command,
    shell:
        "{params.job} gallery 2>&1 | tee {log:q} >&2"
