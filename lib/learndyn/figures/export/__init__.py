"""A figure's numbers and text for other programs: CSV, LaTeX, Markdown and PostScript."""
