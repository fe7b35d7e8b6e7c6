# snakemake --profile profiles/slurm
# It needs the executor plugin, and a folder that the nodes share. profiles/default applies as well.
executor: slurm
jobs: 100
latency-wait: 60
# squeue also works on a cluster that keeps no accounts.
slurm-status-command: squeue

# Memory and time are estimated for each run. Add what your cluster requires:
# default-resources:
#   slurm_account: my-group
#   slurm_partition: short
