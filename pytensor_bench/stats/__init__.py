"""Verdicts from samples. Pure functions, without input or output."""
