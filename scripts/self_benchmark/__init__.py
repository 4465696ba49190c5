"""What scripts/speed runs."""
