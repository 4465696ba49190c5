"""Plain data, with one type for each fact."""
