"""The table of each network's solvers, simulators and analyses: their keys and their cost."""
