"""Choosing the next pair to measure, until a change has its commit."""
