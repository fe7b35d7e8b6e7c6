"""Dynamical mean-field theory of any network on a fixed training set."""
