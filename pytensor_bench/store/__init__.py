"""A workspace's files: results, the state of the watch, and what joins them."""
