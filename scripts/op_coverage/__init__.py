"""What of PyTensor the suite exercises."""
