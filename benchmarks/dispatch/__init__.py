"""What dispatch costs in the libraries underneath PyTensor."""
