"""Everything that imports asv. Most of what it uses is private, so asv is pinned."""
