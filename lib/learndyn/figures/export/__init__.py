"""A drawn figure in the formats that journals ask for."""
