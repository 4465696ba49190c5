"""Checks of the tool that take too long, or need too much, to be tests."""
