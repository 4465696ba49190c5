"""What samples mean. Pure functions, without I/O."""
