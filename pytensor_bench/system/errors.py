"""Errors that end in a message rather than a traceback."""


class BenchError(Exception):
    """The job can't be done. The message names the cause and the fix."""


class UnbuildableError(BenchError):
    """The revision's own source is at fault. Other revisions can still be measured."""


class UnavailableError(BenchError):
    """This machine lacks something that only some revisions or benchmarks need."""
