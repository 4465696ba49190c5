"""What is measured. This package runs inside the measured environment."""
