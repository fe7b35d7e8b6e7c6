# A figure's key covers the files that it reads, so it is planned only after any rule has made them.


ruleorder: await_files > refuse_missing_file


checkpoint await_files:
    """Wait for the user's rules that make a figure's data, eigenvalues, code or declared inputs."""
    input:
        files=LEARNDYN.files_read,
    output:
        ready=touch("results/jobs/figures/{name}/files-ready"),
    wildcard_constraints:
        name=LEARNDYN.name_pattern,
    localrule: True
    message:
        "{wildcards.name}: its files are ready"


checkpoint refuse_missing_file:
    """Stop at a file that no rule makes. Snakemake alone would keep the earlier figure silently."""
    output:
        ready=touch("results/jobs/figures/{name}/files-ready"),
    wildcard_constraints:
        name=LEARNDYN.name_pattern,
    localrule: True
    params:
        refusal=LEARNDYN.refuse_missing_file,
    message:
        "{wildcards.name}: {params.refusal}"


rule figure_files:
    """Make every file that a figure reads. A dry run of this tells which figures are waiting."""
    input:
        LEARNDYN.flags_of_all_files,
