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
    - transfer_function
    - committee_learning
    - committee_eigenvalues
    - plateau_lengths
    - plateau_finite_size
    - committee_mismatch
    - committee_noise
    - tree_committee
  beyond:
    - restricted_rules
    - restricted_fields
    - early_stopping
    - natural_gradient
    - relu_committee
    - rate_collapse
    - phase_diagram
    - plateau_flow
    - plateau_histogram
    - escape_time
    - committee_overfitting
    - epochs
  literature:
    - activations
    - information_exponent
    - overparameterised
    - batch_size
    - drifting_rule
    - forgetting
    - input_spectrum
    - optimal_schedule
    - batch_reuse
    - double_descent
    - optimisers
    - dropout
    - replay
  learners:
    - xor
    - imbalance
    - unsupervised
    - tokens
    - digits
  examples:
    - conditional_fields
    - general_teacher
    - offline_decay
    - overtraining
    - reversed_wedge
    - own_rule
    - own_experiment

# Their headings in the gallery.
list_titles:
  paper: "Rae, Sollich and Coolen: On-line learning with restricted training sets"
  lectures: The lectures on on-line learning
  beyond: Beyond the two sources
  literature: Other networks, and a changing world
  learners: Clusters, tokens, real data, and any loss
  examples: What Rae, Sollich and Coolen do not draw, and examples of your own code

# The limits and their defaults are in docs/reference.md. Raise one like this:
# limits:
#   memory_gb: 32
