"""A row for each Op, and for each pattern that a rewrite or a backend treats specially."""
