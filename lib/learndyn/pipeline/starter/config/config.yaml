# Name a group of figures, and it becomes a target: `snakemake appendix`.
# lists:
#   appendix: [first]
