"""A history of stored results: its steady series, its changes, and what to measure next."""
