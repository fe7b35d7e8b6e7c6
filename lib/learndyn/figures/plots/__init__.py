"""Drawing: one file per kind of panel. Reads datasets and computes no physics."""
