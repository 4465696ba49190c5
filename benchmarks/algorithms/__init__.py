"""Loops that can't be vectorised away: what Scan costs beside a loop written by hand."""
