"""Lines that a job prints, and that a build recognises."""

COMPILING = "compiling for this machine; later runs will not wait for it"
