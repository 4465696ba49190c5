"""From the name of a revision to its source."""
