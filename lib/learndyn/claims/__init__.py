"""The sources' statements as executable checks, and the ledger that reports them."""
