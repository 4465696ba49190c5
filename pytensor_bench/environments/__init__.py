"""From a revision to a place where it runs."""
