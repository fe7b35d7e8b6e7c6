rule draw:
    """Draw a figure into the cache, in every format."""
    input:
        runs=LEARNDYN.runs_of_plot,
    output:
        plots=[f"results/figures/{{name}}-{{key}}.{each}" for each in (*LEARNDYN.FORMATS, "json")],
    log:
        "results/logs/figures/{name}-{key}.log",
    wildcard_constraints:
        name=LEARNDYN.names,
        key=LEARNDYN.KEY,
    localrule: True
    message:
        "{wildcards.name}: drawing"
    run:
        LEARNDYN.work("draw", log, wildcards.key)


rule publish:
    """Copy a figure to figures/ whenever the bytes there are not those of its cached plot."""
    input:
        plots=LEARNDYN.plot_to_publish,
    output:
        figures=[learndyn_figure(each) for each in LEARNDYN.FORMATS],
    log:
        "results/logs/published/{name}.log",
    wildcard_constraints:
        name=LEARNDYN.names,
    localrule: True
    params:
        key=LEARNDYN.key_of_plot,
        caption=LEARNDYN.caption_of_figure,
    message:
        "{wildcards.name}: publishing figures/{wildcards.name}.pdf"
    run:
        LEARNDYN.work("publish", log, wildcards.name, params.key)


rule gallery:
    """Write figures/README.md and its previews."""
    input:
        figures=LEARNDYN.figures_of_gallery,
    log:
        "results/logs/gallery.log",
    localrule: True
    message:
        "gallery: writing figures/README.md"
    run:
        LEARNDYN.work("gallery", log)
