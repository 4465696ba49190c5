"""One module for each command, which returns its exit code, and what they share."""
