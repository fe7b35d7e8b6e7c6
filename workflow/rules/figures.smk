rule draw:
    """Draw a figure into the cache, in every format."""
    input:
        recipe=ancient("results/jobs/{key}/recipe.json"),
        runs=LEARNDYN.runs_of_plot,
        valid=LEARNDYN.flags_of_runs_read,
    output:
        plots=[f"results/figures/{{name}}-{{key}}.{each}" for each in LEARNDYN.FORMATS],
        manifest="results/figures/{name}-{key}.json",
        valid=touch("results/jobs/{key}/valid-{name}"),
    log:
        "results/logs/figures/{name}-{key}.log",
    wildcard_constraints:
        name=LEARNDYN.name_pattern,
        key=LEARNDYN.KEY,
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("{name}: drawing"),
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} draw.py "
        "{input.recipe} {output.manifest:q} {output.plots:q}"


rule publish:
    """Copy a figure to figures/ whenever the bytes there are not those of its cached plot."""
    input:
        unpack(LEARNDYN.plot_to_publish),
        files=LEARNDYN.flag_of_files,
    output:
        figures=[learndyn_figure(each) for each in LEARNDYN.FORMATS],
    log:
        "results/logs/published/{name}.log",
    wildcard_constraints:
        name=LEARNDYN.name_pattern,
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("{name}: publishing figures/{name}.pdf"),
        key=LEARNDYN.key_of_plot,
        draw_exports=LEARNDYN.commands_to_draw_exports,
        caption=LEARNDYN.caption_of_figure,
    message:
        "{params.title}"
    shell:
        "{params.draw_exports}"
        "{params.run_script} {params.title:q} {log:q} publish.py {wildcards.name:q} {params.key}"


rule publish_export:
    """Draw a figure as an EPS or a TIFF, and copy it. From then on, `publish` keeps it current."""
    input:
        figure="figures/{name}.pdf",
        outdated=LEARNDYN.export_to_publish,
    output:
        figure=update("figures/{name}.{extension}"),
    log:
        "results/logs/published/{name}.{extension}.log",
    wildcard_constraints:
        name=LEARNDYN.name_pattern,
        extension=LEARNDYN.EXPORTS,
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("{name}: publishing figures/{name}.{extension}"),
        key=LEARNDYN.key_of_plot,
        draw_export=LEARNDYN.commands_to_draw_exports,
    message:
        "{params.title}"
    shell:
        "{params.draw_export}"
        "{params.run_script} {params.title:q} {log:q} publish.py "
        "{wildcards.name:q} {params.key} {wildcards.extension}"


rule write_numbers:
    """Gather the numbers for the text from the records of the published figures."""
    input:
        unpack(LEARNDYN.figures_with_numbers),
    output:
        numbers=[update(each) for each in LEARNDYN.NUMBERS],
    log:
        "results/logs/numbers.log",
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("numbers: writing figures/numbers.tex"),
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} write_numbers.py"


rule gallery:
    """Write figures/README.md and its previews."""
    input:
        figures=LEARNDYN.figures_of_gallery,
    log:
        "results/logs/gallery.log",
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("gallery: writing figures/README.md"),
        settings=LEARNDYN.settings_of_gallery,
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} gallery.py {params.settings:q}"
