"""One class for each thing that models spend their time in, small and large."""
