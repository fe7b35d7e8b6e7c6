# Each list is a target: `snakemake paper`.
lists:
  paper: [fig1, fig2, fig3, fig4, fig5, fig6]

# The limits and their defaults are in docs/reference.md. Raise one like this:
# limits:
#   memory_gb: 32
