"""PyTensor's backends, with a module for what is particular to each."""
