"""What theory and simulation must share: definitions, never a way of solving."""
