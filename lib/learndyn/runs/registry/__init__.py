"""The table of each network's solvers, simulators and analyses: supported models and cost."""
