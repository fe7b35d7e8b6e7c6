"""Results in closed form, or up to one integral."""
