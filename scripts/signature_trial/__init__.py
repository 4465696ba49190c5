"""What scripts/signatures runs."""
