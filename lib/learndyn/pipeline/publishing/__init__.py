"""Writing a build's final outputs: figures/, quoted numbers, paper, gallery, claims and report."""
