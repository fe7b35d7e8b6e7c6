"""Tracing a file to its origin. A record is data: nothing here runs code that one names."""
