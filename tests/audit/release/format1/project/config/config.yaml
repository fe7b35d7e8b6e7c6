# Each list is a target: `snakemake paper`.
lists:
  paper: [fig1, fig2, fig3, fig4, fig5, fig6]
  lectures:
    - self_averaging
    - learning_curves
    - asymptotics
    - optimal_modulation
    - noise_prefactor
    - noise_robustness
    - noise_estimation
    - noise_comparison
    - clustered_inputs
    - online_offline
    - linear_unit
    - committee_learning
    - committee_eigenvalues
    - plateau_lengths
    - plateau_finite_size
    - committee_mismatch
    - committee_noise
  beyond: [restricted_rules, restricted_fields, early_stopping, natural_gradient, relu_committee]
  examples: [overtraining, reversed_wedge, own_rule]

# The limits and their defaults are in docs/reference.md. Raise one like this:
# limits:
#   memory_gb: 32
