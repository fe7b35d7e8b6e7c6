"""The differential equations of the overlaps, for fresh examples and N -> infinity."""
