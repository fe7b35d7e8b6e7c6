"""What a build hands to the user: figures/, the gallery, the ledger and the report."""
