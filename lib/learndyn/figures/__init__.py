"""Figures: spec/ reads YAML into a layout, plots/ draws it, and export/ writes CSV and LaTeX."""
