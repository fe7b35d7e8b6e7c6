"""The averages of a committee that has no closed forms."""
