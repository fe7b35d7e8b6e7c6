"""The velocity of two order parameters on a grid of their values, and its fixed points."""
