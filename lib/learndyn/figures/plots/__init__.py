"""Drawing a layout with matplotlib. It reads the datasets of runs, and computes no physics."""
