"""Simulating a committee or a `Learner`, and measuring it."""
