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
        exports=LEARNDYN.exports_beside,
        caption=LEARNDYN.caption_of_figure,
    message:
        "{wildcards.name}: publishing figures/{wildcards.name}.pdf"
    run:
        LEARNDYN.work("publish", log, wildcards.name, params.key, *params.exports)


rule draw_export:
    """Draw a figure into the cache as an EPS or a TIFF."""
    input:
        runs=LEARNDYN.runs_of_plot,
    output:
        plot="results/exports/{extension}/{name}-{key}.{extension}",
        manifest="results/exports/{extension}/{name}-{key}.json",
    log:
        "results/logs/exports/{extension}/{name}-{key}.log",
    wildcard_constraints:
        name=LEARNDYN.names,
        key=LEARNDYN.KEY,
        extension=LEARNDYN.EXPORTS,
    localrule: True
    message:
        "{wildcards.name}: drawing as {wildcards.extension}"
    run:
        LEARNDYN.work("draw", log, wildcards.key, wildcards.extension)


rule publish_export:
    """Copy one of those to figures/. From then on, `publish` keeps it current too."""
    input:
        plot=LEARNDYN.export_to_publish,
    output:
        figure=update("figures/{name}.{extension}"),
    log:
        "results/logs/published/{name}.{extension}.log",
    wildcard_constraints:
        name=LEARNDYN.names,
        extension=LEARNDYN.EXPORTS,
    localrule: True
    params:
        key=LEARNDYN.key_of_plot,
    message:
        "{wildcards.name}: publishing {output.figure}"
    run:
        LEARNDYN.work("publish_export", log, wildcards.name, params.key, wildcards.extension)


rule write_numbers:
    """Gather the numbers for the text from the published figures that have any."""
    input:
        figures=LEARNDYN.figures_with_numbers,
    output:
        numbers=[update(each) for each in LEARNDYN.NUMBERS],
    log:
        "results/logs/numbers.log",
    localrule: True
    message:
        "numbers: writing figures/numbers.tex"
    run:
        LEARNDYN.work("write_numbers", log)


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
