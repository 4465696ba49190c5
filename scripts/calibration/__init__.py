"""What this machine can and cannot detect, measured on slowdowns of a known size."""
