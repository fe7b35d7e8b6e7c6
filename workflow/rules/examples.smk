rule example_digits:
    """Save scikit-learn's copy of the UCI digits, which the example figure `digits` reads."""
    output:
        "results/examples/digits.npz",
    log:
        "results/logs/example_digits.log",
    localrule: True
    params:
        run_script=LEARNDYN.run_script,
        title=LEARNDYN.title_from("digits: saving the data set"),
    message:
        "{params.title}"
    shell:
        "{params.run_script} {params.title:q} {log:q} digits.py {output:q}"
