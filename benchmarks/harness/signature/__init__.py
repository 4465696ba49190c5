"""All that decides what a series does on one revision, found without a clock.

docs/method.md gives the reasoning. Every doubt counts as a difference.
"""
