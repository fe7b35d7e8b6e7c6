"""Solving and simulating: the table of methods, requests, and their cost."""
