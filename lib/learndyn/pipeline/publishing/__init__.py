"""What a build hands to the user: figures/, numbers, the paper, gallery, ledger and report."""
