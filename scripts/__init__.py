"""Upkeep. Not part of the package."""
